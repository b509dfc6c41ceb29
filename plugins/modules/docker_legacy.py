#!/usr/bin/python

DOCUMENTATION = """
module: docker_legacy
short_description: Carry Docker's mirrors and proxy over to containerd
description:
  - The command C(upgrade) gives the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Give containerd the mirrors and the proxy that Docker has
  provision.cluster.docker_legacy:
    settings:
      mirrors: []
      insecure: []
      has_proxy: false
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

from ..module_utils.runtime import docker_legacy
from ..module_utils.wrapper import converge


def main() -> None:
    converge(docker_legacy, docker_legacy.observe)


if __name__ == "__main__":
    main()
