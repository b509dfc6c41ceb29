---
scenario:
  name: calico
