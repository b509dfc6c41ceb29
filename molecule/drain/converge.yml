---
- name: Converge the drain role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    drain_settings: "{{ lab_settings | combine(lab_api) }}"
    lab_settings: {nodes: [working, parked], seconds: 30}
  roles:
    - provision.cluster.drain
