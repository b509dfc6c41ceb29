DOCUMENTATION = """
module: health
short_description: Wait until Nodes are Ready and add-ons run
description: [It leaves nothing behind. The `health` role gives the settings.]
options:
  settings: {description: What to wait for, type: dict, required: true}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.core.change import Data
from ..module_utils.kube import health
from ..module_utils.wrapper import answer


def wait(module: AnsibleModule) -> Data:
    if not module.check_mode:
        health.wait(module.params["settings"])
    return {}


if __name__ == "__main__":
    answer(wait, settings={"type": "dict", "required": True})
