---
- name: Converge the kubernetes_packages role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  roles:
    - provision.cluster.kubernetes_packages
