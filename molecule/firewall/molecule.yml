---
platforms:
  - name: server
    groups: [containers]
  - name: second
    groups: [containers]
