#!/usr/bin/python

DOCUMENTATION = """
module: images
short_description: Put images into the store that kubelet reads
description:
  - The role C(provision.cluster.images) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

EXAMPLES = """
- name: Pull the sandbox image
  provision.cluster.images:
    settings: "{{ wanted | provision.cluster.with_texts('images') }}"
    logins: "{{ provision_logins | default({}) }}"
  vars:
    wanted:
      runtime: containerd
      images: ["registry.k8s.io/pause:3.10.1"]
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

from ..module_utils.runtime import images
from ..module_utils.wrapper import converge


def main() -> None:
    converge(images, logins={"type": "dict"})


if __name__ == "__main__":
    main()
