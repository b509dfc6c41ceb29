---
- name: Converge the ascend_images role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    ascend_images_settings: "{{ lab_settings | combine(lab_downloads) }}"
    lab_settings:
      runtime: docker
      builds:
        - image: registry.example/vc-scheduler:built
          dockerfile: volcano-v1.9.0*/Dockerfile-scheduler
          zip:
            name: Ascend-mindxdl-volcano_26.1.0_linux-x86_64.zip
            urls: ["{{ lab_ascend }}/Ascend-mindxdl-volcano_26.1.0_linux-x86_64.zip"]
            sha256: ""
        - image: registry.example/vc-controller-manager:built
          dockerfile: volcano-v1.9.0*/Dockerfile-controller
          zip:
            name: Ascend-mindxdl-volcano_26.1.0_linux-x86_64.zip
            urls: ["{{ lab_ascend }}/Ascend-mindxdl-volcano_26.1.0_linux-x86_64.zip"]
            sha256: ""
  roles:
    - provision.cluster.ascend_images
