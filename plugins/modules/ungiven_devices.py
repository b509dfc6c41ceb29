#!/usr/bin/python

DOCUMENTATION = """
module: ungiven_devices
short_description: Restart the pods that hold devices or sockets which they were not given
description:
  - The role C(provision.cluster.ungiven_devices) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Restart the pods from before the device guard
  provision.cluster.ungiven_devices:
    settings: "{{ wanted | provision.cluster.with_texts('ungiven_devices') }}"
    consent: [ungiven-devices]
  vars:
    wanted:
      runtime: containerd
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

from ..module_utils.vendors import ungiven_devices
from ..module_utils.wrapper import converge


def main() -> None:
    converge(ungiven_devices)


if __name__ == "__main__":
    main()
