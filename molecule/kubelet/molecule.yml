---
scenario:
  name: kubelet
