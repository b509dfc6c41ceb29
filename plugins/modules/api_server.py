#!/usr/bin/python

DOCUMENTATION = """
module: api_server
short_description: Give a running API server optional features, encryption and an audit log
description:
  - The role C(provision.cluster.api_server) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Keep an audit log
  provision.cluster.api_server:
    settings: "{{ wanted | provision.cluster.with_texts('api_server') }}"
    consent: [api-restart]
  vars:
    wanted:
      version: 1.34.3
      features: []
      audit: true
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

from ..module_utils.kubeadm import api_server
from ..module_utils.wrapper import converge


def main() -> None:
    converge(api_server)


if __name__ == "__main__":
    main()
