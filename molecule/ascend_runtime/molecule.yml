---
scenario:
  name: ascend_runtime
