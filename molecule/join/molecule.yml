---
platforms:
  - name: server
    groups: [containers, masters]
  - name: second
    groups: [containers]
