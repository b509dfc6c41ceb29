---
scenario:
  name: bundle_packages
