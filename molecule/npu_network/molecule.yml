---
scenario:
  name: npu_network
