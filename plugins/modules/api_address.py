#!/usr/bin/python

DOCUMENTATION = """
module: api_address
short_description: Point a member at the cluster's API endpoint
description:
  - The role C(provision.cluster.api_address) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Move a worker to the floating address
  provision.cluster.api_address:
    settings: "{{ wanted | provision.cluster.with_texts('api_address') }}"
    consent: [api-move]
  vars:
    wanted:
      endpoint: 192.0.2.9:6443
      publishes: false
      version: 1.34.3
      name: worker-1
      address: 192.0.2.21
      runtime: containerd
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

from ..module_utils.kubeadm import api_address
from ..module_utils.wrapper import converge


def main() -> None:
    converge(api_address)


if __name__ == "__main__":
    main()
