---
scenario:
  name: images
