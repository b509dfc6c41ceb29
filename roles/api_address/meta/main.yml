---
# Generated: python -m provision.output.role_reference
galaxy_info:
  author: The provision contributors
  description: "Point a member's certificate and kubeconfigs at the cluster's API endpoint"
  license: Apache-2.0
  min_ansible_version: "2.16.0"
dependencies: []
