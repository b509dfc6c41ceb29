---
scenario:
  name: ascend_host
