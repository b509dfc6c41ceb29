---
- name: Converge the time_sync role
  hosts: containers
  gather_facts: false
  roles:
    - role: provision.cluster.time_sync
      time_sync_clients: [127.0.0.0/8]
      time_sync_pool: false
