---
- name: Converge the kubelet role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  roles:
    - provision.cluster.kubelet
