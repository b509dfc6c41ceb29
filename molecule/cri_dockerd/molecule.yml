---
scenario:
  name: cri_dockerd
