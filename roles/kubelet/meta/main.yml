---
# Generated: python -m provision.output.role_reference
galaxy_info:
  author: The provision contributors
  description: "Give kubelet its flags, and keep it running and registered"
  license: Apache-2.0
  min_ansible_version: "2.16.0"
dependencies: []
