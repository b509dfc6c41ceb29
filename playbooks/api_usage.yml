---
- name: See which versions of the API are in use
  hosts: masters
  gather_facts: false
  tasks:
    - name: Read the API server's metrics
      provision.cluster.api_usage:
