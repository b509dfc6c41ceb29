#!/usr/bin/python

DOCUMENTATION = """
module: objects
short_description: Apply, compare and prune the API objects of an add-on
description:
  - Each add-on's role gives the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
options:
  objects: {description: The packed objects, type: str, required: true}
"""

EXAMPLES = """
- name: Apply a folder of manifests
  provision.cluster.objects:
    settings: "{{ wanted }}"
    objects: "{{ wanted | provision.cluster.addon_objects({}) }}"
  vars:
    wanted:
      name: extra-manifests
      paths: [/srv/manifests]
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

from ..module_utils.kube.addons import objects
from ..module_utils.wrapper import converge


def main() -> None:
    converge(objects, objects.observe, packed="objects", look_again=False)


if __name__ == "__main__":
    main()
