---
- name: Observe the nodes
  hosts: all
  gather_facts: false
  tasks:
    - name: Look at the node
      provision.cluster.snapshot:
        request: "{{ provision_request }}"
        logins: "{{ provision_logins | default({}) }}"
      timeout: 180
