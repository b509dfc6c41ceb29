---
# Generated: python -m provision.output.role_reference
galaxy_info:
  author: The provision contributors
  description: "Run chrony on a node whose clock nothing keeps right"
  license: Apache-2.0
  min_ansible_version: "2.16.0"
dependencies: []
