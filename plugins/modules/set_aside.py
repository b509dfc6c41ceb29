#!/usr/bin/python

DOCUMENTATION = """
module: set_aside
short_description: Stop a control plane, and keep its data
description:
  - The command C(restore) runs it on every master.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Stop the control plane before a restore
  provision.cluster.set_aside:
    settings: {}
    consent: [restore]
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

from ..module_utils.lifecycle import set_aside
from ..module_utils.wrapper import converge


def main() -> None:
    converge(set_aside)


if __name__ == "__main__":
    main()
