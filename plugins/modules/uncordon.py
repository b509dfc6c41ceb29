#!/usr/bin/python

DOCUMENTATION = """
module: uncordon
short_description: Lift the cordon of our own drain
description:
  - The role C(provision.cluster.uncordon) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Let pods back onto a worker
  provision.cluster.uncordon:
    settings: "{{ wanted | provision.cluster.with_texts('uncordon') }}"
  vars:
    wanted:
      nodes: [worker-1]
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

from ..module_utils.kube import uncordon
from ..module_utils.wrapper import converge


def main() -> None:
    converge(uncordon, uncordon.observe)


if __name__ == "__main__":
    main()
