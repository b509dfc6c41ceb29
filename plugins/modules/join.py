#!/usr/bin/python

DOCUMENTATION = """
module: join
short_description: Join a node with kubeadm
description:
  - The role C(provision.cluster.join) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
options:
  join_line: {description: A C(kubeadm join) line, type: str, default: ""}
  authorities: {description: What the C(access) module returns for a further master, type: str, default: ""}
"""

EXAMPLES = """
- name: Join a worker
  provision.cluster.join:
    settings: "{{ wanted | provision.cluster.with_texts('join') }}"
    join_line: "{{ vault_join_line }}"
  vars:
    wanted:
      version: 1.34.3
      name: worker-1
      address: 192.0.2.21
      runtime: containerd
      ignore_preflight: []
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

from ..module_utils.kubeadm import join
from ..module_utils.wrapper import converge


def main() -> None:
    converge(join, join_line={"type": "str", "default": ""}, authorities={"type": "str", "default": ""})


if __name__ == "__main__":
    main()
