#!/usr/bin/python

DOCUMENTATION = """
module: applied
short_description: Keep in the cluster the settings that were applied to it
description:
  - The driver gives them, without their secrets.
author: [The provision contributors (!UNKNOWN)]
options:
  data: {description: The packed data of the ConfigMap, type: str, required: true}
  in_cluster: {description: Write the ConfigMap as well as the copy on this node, type: bool, default: false}
"""

EXAMPLES = """
- name: Keep the settings on a master and in the cluster
  provision.cluster.applied:
    data: "{{ provision_applied.data }}"
    in_cluster: true
"""

RETURN = """
problem:
  description: The failure's C(id), C(message), C(evidence) and C(fix).
  returned: failure
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.core.change import Data, unpack
from ..module_utils.kube import applied
from ..module_utils.wrapper import answer


def store(module: AnsibleModule) -> Data:
    if not module.check_mode:
        applied.store(unpack(module.params["data"]), module.params["in_cluster"])
    return {}


def main() -> None:
    answer(store, data={"type": "str", "required": True}, in_cluster={"type": "bool", "default": False})


if __name__ == "__main__":
    main()
