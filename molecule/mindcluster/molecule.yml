---
scenario:
  name: mindcluster
