#!/usr/bin/python

DOCUMENTATION = """
module: nvidia_driver
short_description: Install and hold NVIDIA's driver where there is none, and start the fabric manager
description:
  - The role C(provision.cluster.nvidia_driver) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

EXAMPLES = """
- name: Install a driver on a server with NVSwitches
  provision.cluster.nvidia_driver:
    settings: "{{ wanted | provision.cluster.with_texts('nvidia_driver') }}"
    consent: [driver-install]
  vars:
    wanted:
      packages: [nvidia-headless-580-server]
      switches: true
      evict_nouveau: true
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

from ..module_utils.vendors.nvidia import nvidia_driver
from ..module_utils.wrapper import converge


def main() -> None:
    converge(nvidia_driver, logins={"type": "dict"})


if __name__ == "__main__":
    main()
