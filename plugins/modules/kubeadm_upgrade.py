#!/usr/bin/python

DOCUMENTATION = """
module: kubeadm_upgrade
short_description: Run kubeadm's upgrade on a node
description:
  - The command C(upgrade) gives the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

EXAMPLES = """
- name: Upgrade a node as the driver has planned
  provision.cluster.kubeadm_upgrade:
    settings: "{{ provision_steps.kubeadm_upgrade }}"
    logins: "{{ provision_logins | default({}) }}"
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

from ..module_utils.lifecycle import kubeadm_upgrade
from ..module_utils.wrapper import converge


def main() -> None:
    converge(kubeadm_upgrade, logins={"type": "dict"})


if __name__ == "__main__":
    main()
