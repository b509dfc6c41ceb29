#!/usr/bin/python

DOCUMENTATION = """
module: plugin_restart
short_description: Recreate device plugins' pods after a change of runtime
description:
  - The role C(provision.cluster.plugin_restart) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Recreate one pod, named by its uid
  provision.cluster.plugin_restart:
    settings: "{{ wanted | provision.cluster.with_texts('plugin_restart') }}"
  vars:
    wanted:
      nodes: {worker-1: [3f0c1f52-7b0e-4c55-9d6a-2b1f6f0a9c11]}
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

from ..module_utils.kube import plugin_restart
from ..module_utils.wrapper import converge


def main() -> None:
    converge(plugin_restart, plugin_restart.observe)


if __name__ == "__main__":
    main()
