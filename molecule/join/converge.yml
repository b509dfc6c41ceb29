---
- name: Converge the join role
  hosts: server2
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  roles:
    - provision.cluster.join
