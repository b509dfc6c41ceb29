---
scenario:
  name: uncordon
