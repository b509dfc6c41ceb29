#!/usr/bin/python

DOCUMENTATION = """
module: docker_images
short_description: Copy Docker's own images to containerd
description:
  - The command C(upgrade) gives the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Copy Docker's images to containerd
  provision.cluster.docker_images:
    settings:
      lent: []
      store: /var/lib/containerd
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

from ..module_utils.runtime import docker_images
from ..module_utils.wrapper import converge


def main() -> None:
    converge(docker_images, docker_images.observe)


if __name__ == "__main__":
    main()
