#!/usr/bin/python

DOCUMENTATION = """
module: npu_network
short_description: Give the NPUs' network ports their addresses
description:
  - The role C(provision.cluster.npu_network) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Address the first NPU's port
  provision.cluster.npu_network:
    settings: "{{ wanted | provision.cluster.with_texts('npu_network') }}"
  vars:
    wanted:
      ports: {"0": {address: 203.0.113.11/24, gateway: 203.0.113.1}}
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

from ..module_utils.vendors.ascend import npu_network
from ..module_utils.wrapper import converge


def main() -> None:
    converge(npu_network, lambda want: npu_network.observe([int(index) for index in want["ports"]]))


if __name__ == "__main__":
    main()
