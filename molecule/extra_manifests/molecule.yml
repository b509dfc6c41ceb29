---
scenario:
  name: extra_manifests
