---
- name: Converge the control_plane role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  roles:
    - provision.cluster.control_plane
