---
# Generated: python -m provision.output.role_reference
galaxy_info:
  author: The provision contributors
  description: "Install and hold NVIDIA's driver on a node that has none, and run the fabric manager"
  license: Apache-2.0
  min_ansible_version: "2.16.0"
dependencies: []
