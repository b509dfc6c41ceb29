#!/usr/bin/python

DOCUMENTATION = """
module: control_plane
short_description: Found the control plane with kubeadm
description:
  - The role C(provision.cluster.control_plane) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Found a cluster
  provision.cluster.control_plane:
    settings: "{{ wanted | provision.cluster.with_texts('control_plane') }}"
  vars:
    wanted:
      version: 1.34.3
      name: master-1
      address: 192.0.2.11
      runtime: containerd
      ignore_preflight: []
      pod_cidr: 10.244.0.0/16
      service_cidr: 10.96.0.0/12
      image_repository: registry.k8s.io
      dns_repository: registry.k8s.io/coredns
"""

RETURN = """
changes:
  description: What was changed or is due, each with C(target), C(summary), C(diff) and the C(consent) that it needs.
  returned: success, or when held
  type: list
  elements: dict
held: {description: The task failed because O(consent) lacks a kind., returned: when held, type: bool}
problem:
  description: The failure's C(id), C(message), C(evidence) and C(fix).
  returned: failure
  type: dict
"""

from ..module_utils.kubeadm import control_plane
from ..module_utils.wrapper import converge


def main() -> None:
    converge(control_plane)


if __name__ == "__main__":
    main()
