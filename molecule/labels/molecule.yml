---
scenario:
  name: labels
