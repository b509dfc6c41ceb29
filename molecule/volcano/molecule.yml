---
scenario:
  name: volcano
