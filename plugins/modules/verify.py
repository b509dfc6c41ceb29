DOCUMENTATION = """
module: verify
short_description: Prove a cluster with short-lived pods
description: [It returns `checks`, and removes its pods. `provision verify` gives the settings.]
options:
  settings: {description: What to try, type: dict, required: true}
  clean_only: {description: Only remove what an interrupted run has left, type: bool, default: false}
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


if __name__ == "__main__":
    answer(work, settings={"type": "dict", "required": True}, clean_only={"type": "bool", "default": False})
