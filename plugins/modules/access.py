DOCUMENTATION = """
module: access
short_description: Get a join line or the admin kubeconfig from a master
description: [Both are secrets. A token expires by itself, so making one is not reported as a change.]
options:
  token_lifetime: {description: Make a token that lasts this long and return `join_line`, type: str}
  kubeconfig: {description: Return `kubeconfig`, type: bool, default: false}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import files
from ..module_utils.change import Data
from ..module_utils.kubectl import ADMIN, Kubectl
from ..module_utils.system import run
from ..module_utils.wrapper import answer


def access(module: AnsibleModule) -> Data:
    result = {"kubeconfig": files.read(ADMIN) if module.params["kubeconfig"] else None, "join_line": ""}
    lifetime = module.params["token_lifetime"]
    if lifetime and not module.check_mode:
        Kubectl().await_api()
        create = ["kubeadm", "token", "create", "--print-join-command", f"--ttl={lifetime}", f"--kubeconfig={ADMIN}"]
        result["join_line"] = run(*create, "--description=Made by provision", timeout=300).strip()
    return result


if __name__ == "__main__":
    answer(access, token_lifetime={"type": "str", "no_log": False}, kubeconfig={"type": "bool", "default": False})
