---
scenario:
  name: drain
