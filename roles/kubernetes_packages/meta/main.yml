---
# Generated: python -m provision.output.role_reference
galaxy_info:
  author: The provision contributors
  description: "Install kubeadm, kubelet and kubectl, and hold them at their version"
  license: Apache-2.0
  min_ansible_version: "2.16.0"
dependencies: []
