#!/usr/bin/python

DOCUMENTATION = """
module: before_reboot
short_description: Note the containers to start again after a reboot
description:
  - It takes no settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Note the running containers
  provision.cluster.before_reboot:
    settings: {}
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

from ..module_utils.runtime import before_reboot
from ..module_utils.wrapper import converge


def main() -> None:
    converge(before_reboot, look_again=False)


if __name__ == "__main__":
    main()
