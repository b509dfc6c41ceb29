---
# Generated: python -m provision.output.role_reference
galaxy_info:
  author: The provision contributors
  description: "Run HAProxy on a node, or keepalived on a master, in front of the API servers"
  license: Apache-2.0
  min_ansible_version: "2.16.0"
dependencies: []
