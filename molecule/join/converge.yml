---
- name: Converge the join role
  hosts: server2
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    provision_master_wait: 5
  roles:
    - provision.cluster.join
