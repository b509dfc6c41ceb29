---
scenario:
  name: nvidia_driver
