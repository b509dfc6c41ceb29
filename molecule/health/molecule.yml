---
scenario:
  name: health
