#!/usr/bin/python

DOCUMENTATION = """
module: firewall
short_description: Open the cluster's ports in ufw or firewalld
description:
  - The role C(provision.cluster.firewall) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Open a worker's ports to the other nodes
  provision.cluster.firewall:
    settings: "{{ wanted | provision.cluster.with_texts('firewall') }}"
    consent: [firewall]
  vars:
    wanted:
      interface: eth0
      peers: [192.0.2.0/24]
      pod_cidr: 10.244.0.0/16
      public_ports: []
      ports: [10250, 179]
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

from ..module_utils.host import firewall
from ..module_utils.wrapper import converge


def main() -> None:
    converge(firewall)


if __name__ == "__main__":
    main()
