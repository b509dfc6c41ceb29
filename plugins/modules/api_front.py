#!/usr/bin/python

DOCUMENTATION = """
module: api_front
short_description: Run HAProxy or keepalived in front of the API servers
description:
  - The role C(provision.cluster.api_front) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

EXAMPLES = """
- name: Balance this node's calls over three masters
  provision.cluster.api_front:
    settings: "{{ wanted | provision.cluster.with_texts('api_front') }}"
  vars:
    wanted:
      masters: [192.0.2.11, 192.0.2.12, 192.0.2.13]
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

from ..module_utils.kubeadm import load_balancer
from ..module_utils.wrapper import converge


def main() -> None:
    converge(load_balancer, logins={"type": "dict"})


if __name__ == "__main__":
    main()
