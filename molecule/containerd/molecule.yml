---
scenario:
  name: containerd
