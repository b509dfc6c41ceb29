---
# Generated: python -m provision.output.role_reference
galaxy_info:
  author: The provision contributors
  description: "Install the timers with which a master backs itself up and renews its certificates"
  license: Apache-2.0
  min_ansible_version: "2.16.0"
dependencies: []
