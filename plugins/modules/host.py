#!/usr/bin/python

DOCUMENTATION = """
module: host
short_description: Turn swap off, and set modules, sysctls and certificate authorities
description:
  - The role C(provision.cluster.host) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Prepare a host for kubelet, and leave SELinux as it is
  provision.cluster.host:
    settings: "{{ wanted | provision.cluster.with_texts('host') }}"
  vars:
    wanted:
      ca_bundle: ""
      selinux: keep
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

from ..module_utils.host import host
from ..module_utils.wrapper import converge


def main() -> None:
    converge(host)


if __name__ == "__main__":
    main()
