---
scenario:
  name: nvidia_toolkit
