---
- name: Converge the extra_schedulers role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    extra_schedulers_settings: "{{ lab_settings | combine(lab_api) }}"
    lab_settings:
      name: extra-schedulers
      kubernetes: 1.34.3
      schedulers:
        - {name: packer, image: "registry.example/packer:1"}
  roles:
    - provision.cluster.extra_schedulers
