---
# Generated: python -m provision.output.role_reference
galaxy_info:
  author: The provision contributors
  description: "Bring a node the packages that it lacks, from an offline bundle"
  license: Apache-2.0
  min_ansible_version: "2.16.0"
dependencies: []
