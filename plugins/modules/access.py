DOCUMENTATION = """
module: access
short_description: Get credentials from a master
description: [All are secrets. Making one leaves the master as it was, so it is not reported as a change.]
options:
  token_lifetime: {description: Make a token that lasts this long and return `join_line`, type: str}
  kubeconfig: {description: Return `kubeconfig`, type: bool, default: false}
  authorities: {description: Return `authorities` for a further master, type: bool, default: false}
  kubelet: {description: Return `kubelet` for a Node. It takes `node` and this master's own settings, type: dict}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.core import files
from ..module_utils.core.change import Data, pack
from ..module_utils.core.system import run
from ..module_utils.kube import kubeconfigs, packages_path
from ..module_utils.kube.kubeconfigs import ADMIN
from ..module_utils.kube.kubectl import Kubectl
from ..module_utils.kubeadm import kubeadm
from ..module_utils.lifecycle import renewal
from ..module_utils.wrapper import answer


def access(module: AnsibleModule) -> Data:
    asked = module.params
    result = {"kubeconfig": kubeconfigs.portable(files.read(ADMIN) or "") if asked["kubeconfig"] else None}
    result["join_line"] = ""
    if asked["token_lifetime"] and not module.check_mode:
        Kubectl().await_api()
        options = ["--print-join-command", f"--ttl={asked['token_lifetime']}", "--description=Made by provision"]
        command = ["kubeadm", "token", "create", f"--kubeconfig={ADMIN}", *options]
        result["join_line"] = run(*command, timeout=300, env=packages_path.environment()).strip()
    if asked["authorities"]:
        result["authorities"] = pack({name: files.read(f"{kubeadm.PKI}/{name}") for name in kubeadm.FOR_MASTERS})
    if asked["kubelet"]:
        result["kubelet"] = pack(renewal.issue_for_kubelet(asked["kubelet"]))
    return result


if __name__ == "__main__":
    answer(
        access,
        token_lifetime={"type": "str", "no_log": False},
        kubeconfig={"type": "bool", "default": False},
        authorities={"type": "bool", "default": False},
        kubelet={"type": "dict"},
    )
