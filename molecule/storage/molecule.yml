---
scenario:
  name: storage
