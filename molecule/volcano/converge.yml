---
- name: Converge the volcano role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    volcano_settings: "{{ lab_settings | combine(lab_downloads, lab_api) }}"
    lab_settings:
      name: volcano
      small: true
      one_machine: true
      images: {vc-scheduler: "registry.example/vc-scheduler:1"}
      manifests:
        - member: volcano-v1.12.0.yaml
          name: Ascend-mindxdl-volcano_26.1.0_linux-x86_64.zip
          urls: ["{{ lab_ascend }}/Ascend-mindxdl-volcano_26.1.0_linux-x86_64.zip"]
          sha256: ""
  roles:
    - provision.cluster.volcano
