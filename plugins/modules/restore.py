#!/usr/bin/python

DOCUMENTATION = """
module: restore
short_description: Found a control plane from a backup
description:
  - The command C(restore) gives the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Rebuild the control plane from the backup that the driver has checked and staged
  provision.cluster.restore:
    settings: "{{ provision_steps.restore }}"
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

from ..module_utils.lifecycle import restore
from ..module_utils.wrapper import converge


def main() -> None:
    converge(restore, look_again=False)


if __name__ == "__main__":
    main()
