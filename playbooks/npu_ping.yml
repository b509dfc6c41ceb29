---
- name: Prove the NPUs' network
  hosts: all
  gather_facts: false
  tasks:
    - name: Ping another node's NPU ports
      provision.cluster.npu_ping:
        peers: "{{ provision_peers }}"
