#!/usr/bin/python

DOCUMENTATION = """
module: verify
short_description: Prove a cluster with short-lived pods
description:
  - It returns C(checks), and removes its pods. C(provision verify) gives the settings.
author: [The provision contributors (!UNKNOWN)]
options:
  settings: {description: What to try, type: dict, required: true}
  clean_only: {description: Only remove what an interrupted run has left, type: bool, default: false}
"""

EXAMPLES = """
- name: Remove the pods of an interrupted run
  provision.cluster.verify:
    settings: {run: 5f2c9a}
    clean_only: true
"""

RETURN = """
checks:
  description: The outcomes, each with C(check), C(node), C(result), C(layer) and C(detail).
  returned: unless it only cleans up
  type: list
  elements: dict
problem:
  description: The failure's C(id), C(message), C(evidence) and C(fix).
  returned: failure
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.core.change import Data
from ..module_utils.inspection import verify
from ..module_utils.kube import trial_pods
from ..module_utils.kube.kubectl import Kubectl
from ..module_utils.wrapper import answer


def work(module: AnsibleModule) -> Data:
    want = module.params["settings"]
    if module.check_mode:
        return {}
    if module.params["clean_only"]:
        trial_pods.remove(Kubectl.given(want), want["run"])
        return {}
    return {"checks": verify.run(want)}


def main() -> None:
    answer(work, settings={"type": "dict", "required": True}, clean_only={"type": "bool", "default": False})


if __name__ == "__main__":
    main()
