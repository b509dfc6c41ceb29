---
- name: Converge the uncordon role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    uncordon_settings: "{{ lab_settings | combine(lab_api) }}"
    lab_settings: {nodes: [drained, reserved]}
  roles:
    - provision.cluster.uncordon
