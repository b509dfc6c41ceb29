---
scenario:
  name: host
