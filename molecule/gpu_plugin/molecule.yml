---
scenario:
  name: gpu_plugin
