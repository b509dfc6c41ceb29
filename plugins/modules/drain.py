#!/usr/bin/python

DOCUMENTATION = """
module: drain
short_description: Cordon Nodes and evict their pods
description:
  - The role C(provision.cluster.drain) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Drain a worker
  provision.cluster.drain:
    settings: "{{ wanted | provision.cluster.with_texts('drain') }}"
  vars:
    wanted:
      nodes: [worker-1]
      seconds: 600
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

from ..module_utils.kube import drain
from ..module_utils.wrapper import converge


def main() -> None:
    converge(drain, drain.observe, look_again=False)


if __name__ == "__main__":
    main()
