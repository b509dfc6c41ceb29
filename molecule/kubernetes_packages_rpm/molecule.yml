---
scenario:
  name: kubernetes_packages_rpm
