---
scenario:
  name: shared_devices
