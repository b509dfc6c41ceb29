---
- name: Examine the nodes
  hosts: all
  gather_facts: false
  tasks:
    - name: Examine the node
      provision.cluster.examination:
        request: "{{ provision_request }}"
      timeout: 600
