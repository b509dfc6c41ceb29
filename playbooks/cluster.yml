---
- name: Label the Nodes and wait for the cluster
  hosts: all
  gather_facts: false
  roles:
    - role: provision.cluster.labels
      when: "'labels' in provision_roles"
    - role: provision.cluster.health
      when: "'health' in provision_roles"
