---
scenario:
  name: docker
