#!/usr/bin/python

DOCUMENTATION = """
module: kubelet
short_description: Give kubelet its flags and keep it running
description:
  - The role C(provision.cluster.kubelet) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Tell kubelet its address
  provision.cluster.kubelet:
    settings: "{{ wanted | provision.cluster.with_texts('kubelet') }}"
  vars:
    wanted:
      address: 192.0.2.21
      resolv_conf: ""
      root_dir: ""
      keep_images: false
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

from ..module_utils.kubeadm import kubelet
from ..module_utils.wrapper import converge


def main() -> None:
    converge(kubelet, kubelet.observe_for)


if __name__ == "__main__":
    main()
