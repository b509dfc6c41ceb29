---
scenario:
  name: ascend_images
