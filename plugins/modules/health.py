#!/usr/bin/python

DOCUMENTATION = """
module: health
short_description: Wait until Nodes are Ready and add-ons run
description:
  - It leaves nothing behind.
  - The role C(provision.cluster.health) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
options:
  settings: {description: What to wait for, type: dict, required: true}
"""

EXAMPLES = """
- name: Wait for a worker and for DNS
  provision.cluster.health:
    settings:
      nodes: [worker-1]
      workloads: [kube-system/coredns]
      seconds: 600
"""

RETURN = """
problem:
  description: The failure's C(id), C(message), C(evidence) and C(fix).
  returned: failure
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.core.change import Data
from ..module_utils.kube import health
from ..module_utils.wrapper import answer


def wait(module: AnsibleModule) -> Data:
    if not module.check_mode:
        health.wait(module.params["settings"])
    return {}


def main() -> None:
    answer(wait, settings={"type": "dict", "required": True})


if __name__ == "__main__":
    main()
