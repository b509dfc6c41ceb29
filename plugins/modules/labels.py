#!/usr/bin/python

DOCUMENTATION = """
module: labels
short_description: Label Nodes, and taint or untaint masters
description:
  - The role C(provision.cluster.labels) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Label a worker with its rack
  provision.cluster.labels:
    settings: "{{ wanted | provision.cluster.with_texts('labels') }}"
  vars:
    wanted:
      nodes: {worker-1: {labels: {rack: "7"}}}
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

from ..module_utils.kube import labels
from ..module_utils.wrapper import converge


def main() -> None:
    converge(labels, labels.observe)


if __name__ == "__main__":
    main()
