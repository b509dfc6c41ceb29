#!/usr/bin/python

DOCUMENTATION = """
module: reset
short_description: Take off a node what provision put on it
description:
  - The commands C(reset) and C(remove) give the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
options:
  edit: {description: containerd's new files, type: str, required: true}
"""

EXAMPLES = """
- name: See what a reset would take off the node
  provision.cluster.reset:
    settings: {pod_cidr: 10.244.0.0/16, kind: reset}
    edit: "{{ provision_steps.reset.edit }}"
  check_mode: true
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

from ..module_utils.lifecycle import reset
from ..module_utils.wrapper import converge


def main() -> None:
    converge(reset, reset.observe, packed="edit")


if __name__ == "__main__":
    main()
