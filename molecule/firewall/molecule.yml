---
platforms:
  - name: server
    groups: [containers]
  - name: server2
    groups: [containers]
provisioner:
  inventory:
    host_vars:
      server2: {lab_port: 2202, lab_address: 203.0.113.3}
