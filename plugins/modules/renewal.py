#!/usr/bin/python

DOCUMENTATION = """
module: renewal
short_description: Renew a node's certificates
description:
  - The command C(certs renew) gives the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
options:
  credentials: {description: What the C(access) module returns for kubelet, type: str, required: true}
"""

EXAMPLES = """
- name: Have a master sign kubelet's certificate
  provision.cluster.access:
    kubelet: {node: worker-1, version: 1.34.3, name: master-1, address: 192.0.2.11, runtime: containerd}
  delegate_to: master-1
  register: access
  no_log: true

- name: Renew a worker's certificates
  provision.cluster.renewal:
    settings:
      version: 1.34.3
      name: worker-1
      address: 192.0.2.21
      runtime: containerd
    credentials: "{{ access.kubelet }}"
    consent: [renew]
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

from ..module_utils.lifecycle import renewal
from ..module_utils.wrapper import converge


def main() -> None:
    converge(renewal, packed="credentials", look_again=False)


if __name__ == "__main__":
    main()
