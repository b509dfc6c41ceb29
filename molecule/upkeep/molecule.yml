---
scenario:
  name: upkeep
