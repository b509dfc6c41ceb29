---
scenario:
  name: kubernetes_packages
