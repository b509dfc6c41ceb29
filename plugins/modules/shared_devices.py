#!/usr/bin/python

DOCUMENTATION = """
module: shared_devices
short_description: Uncordon Nodes whose devices were held outside Kubernetes
description:
  - The role C(provision.cluster.shared_devices) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Let pods use devices that a container also holds
  provision.cluster.shared_devices:
    settings: "{{ wanted | provision.cluster.with_texts('shared_devices') }}"
    consent: [shared-devices]
  vars:
    wanted:
      nodes: {worker-1: [container training]}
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

from ..module_utils.kube import shared_devices
from ..module_utils.wrapper import converge


def main() -> None:
    converge(shared_devices, shared_devices.observe)


if __name__ == "__main__":
    main()
