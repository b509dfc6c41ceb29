---
scenario:
  name: ungiven_devices
