#!/usr/bin/python

DOCUMENTATION = """
module: nvidia_toolkit
short_description: Install NVIDIA's container toolkit
description:
  - The role C(provision.cluster.nvidia_toolkit) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

EXAMPLES = """
- name: Install the toolkit from the node's own sources
  provision.cluster.nvidia_toolkit:
    settings: "{{ wanted | provision.cluster.with_texts('nvidia_toolkit') }}"
  vars:
    wanted:
      version: 1.20.0
      proxy: {}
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

from ..module_utils.vendors.nvidia import nvidia_toolkit
from ..module_utils.wrapper import converge


def main() -> None:
    converge(nvidia_toolkit, logins={"type": "dict"})


if __name__ == "__main__":
    main()
