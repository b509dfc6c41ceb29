#!/usr/bin/python

DOCUMENTATION = """
module: runtime_move
short_description: Take kubelet off dockershim
description:
  - The command C(upgrade) gives the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Move a worker's kubelet to containerd
  provision.cluster.runtime_move:
    settings:
      version: 1.24.17
      name: worker-1
      address: 192.0.2.21
      runtime: containerd
    consent: [upgrade]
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

from ..module_utils.lifecycle import runtime_move
from ..module_utils.wrapper import converge


def main() -> None:
    converge(runtime_move)


if __name__ == "__main__":
    main()
