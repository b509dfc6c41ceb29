---
- name: Converge the containerd role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    provision_consent: [operator-setting]
  roles:
    - provision.cluster.containerd
