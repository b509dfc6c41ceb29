#!/usr/bin/python

DOCUMENTATION = """
module: npu_ping
short_description: Ping from the NPUs' own network ports
description:
  - It returns the ports that got no answer as C(unanswered).
author: [The provision contributors (!UNKNOWN)]
options:
  peers: {description: The address for each port to ping, type: dict, required: true}
"""

EXAMPLES = """
- name: Ping another node's first two NPU ports
  provision.cluster.npu_ping:
    peers: {"0": 203.0.113.21, "1": 203.0.113.22}
  register: pinged
"""

RETURN = """
unanswered: {description: The numbers of the ports that got no answer., returned: success, type: list, elements: str}
problem:
  description: The failure's C(id), C(message), C(evidence) and C(fix).
  returned: failure
  type: dict
"""

from ..module_utils.vendors.ascend import npu_network
from ..module_utils.wrapper import answer


def main() -> None:
    answer(
        lambda module: {"unanswered": npu_network.unreachable(module.params["peers"])},
        peers={"type": "dict", "required": True},
    )


if __name__ == "__main__":
    main()
