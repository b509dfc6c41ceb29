---
scenario:
  name: ascend_driver
