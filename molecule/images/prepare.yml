---
- name: Install containerd
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  roles:
    - provision.cluster.containerd
