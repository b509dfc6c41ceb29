#!/usr/bin/python

DOCUMENTATION = """
module: packages
short_description: Install and hold Kubernetes' packages
description:
  - The role C(provision.cluster.kubernetes_packages) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

EXAMPLES = """
- name: Install Kubernetes 1.34.3 on Debian
  provision.cluster.packages:
    settings: "{{ wanted | provision.cluster.with_texts('kubernetes_packages') }}"
  vars:
    wanted:
      version: 1.34.3
      proxy: {}
      source:
        url: https://pkgs.k8s.io/core:/stable:/v1.34/deb/
        suite: /
        key_url: https://pkgs.k8s.io/core:/stable:/v1.34/deb/Release.key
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

from ..module_utils.kubeadm import packages
from ..module_utils.wrapper import converge


def main() -> None:
    converge(packages, logins={"type": "dict"})


if __name__ == "__main__":
    main()
