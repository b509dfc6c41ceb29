#!/usr/bin/python

DOCUMENTATION = """
module: departure
short_description: Take a node out of etcd, or delete its Node
description:
  - It refuses to break quorum.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Take a master out of etcd
  provision.cluster.departure:
    settings:
      seat: {name: master-3, address: 192.0.2.13}
    consent: [remove-node]

- name: Delete its Node
  provision.cluster.departure:
    settings:
      node: master-3
    consent: [remove-node]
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

from ..module_utils.lifecycle import departure
from ..module_utils.wrapper import converge


def main() -> None:
    converge(departure, departure.observe)


if __name__ == "__main__":
    main()
