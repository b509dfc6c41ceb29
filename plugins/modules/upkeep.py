#!/usr/bin/python

DOCUMENTATION = """
module: upkeep
short_description: Install the timers that back a master up and renew its certificates
description:
  - The role C(provision.cluster.upkeep) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
options:
  program: {description: What the filter C(upkeep_program) returns, type: str, required: true}
"""

EXAMPLES = """
- name: Install the timers
  provision.cluster.upkeep:
    settings: "{{ wanted | provision.cluster.with_texts('upkeep') }}"
    program: "{{ wanted | provision.cluster.upkeep_program }}"
  vars:
    wanted:
      python: /usr/bin/python3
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

from ..module_utils.lifecycle import upkeep
from ..module_utils.wrapper import converge


def main() -> None:
    converge(upkeep, packed="program")


if __name__ == "__main__":
    main()
