---
# Generated: python -m provision.output.role_reference
galaxy_info:
  author: The provision contributors
  description: "Apply your own manifests, and prune the objects that leave them"
  license: Apache-2.0
  min_ansible_version: "2.16.0"
dependencies: []
