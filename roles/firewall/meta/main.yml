---
# Generated: python -m provision.output.role_reference
galaxy_info:
  author: The provision contributors
  description: "Open the cluster's ports in ufw or firewalld, where one is active"
  license: Apache-2.0
  min_ansible_version: "2.16.0"
dependencies: []
