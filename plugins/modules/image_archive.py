#!/usr/bin/python

DOCUMENTATION = """
module: image_archive
short_description: Load an archive of images into the store that kubelet reads
description:
  - For C(provision images load).
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Load an archive that is in /var/lib/provision/staged
  provision.cluster.image_archive:
    settings:
      runtime: containerd
      archive: {name: trainer.tar}
      images: {"registry.example.com/trainer:1": ["{{ trainer_image_id }}"]}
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

from ..module_utils.runtime import image_archive
from ..module_utils.wrapper import converge


def main() -> None:
    converge(image_archive)


if __name__ == "__main__":
    main()
