---
scenario:
  name: extra_schedulers
