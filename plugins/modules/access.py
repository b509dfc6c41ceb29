#!/usr/bin/python

DOCUMENTATION = """
module: access
short_description: Get credentials from a master
description:
  - All are secrets. Making one leaves the master as it was, so it is not reported as a change.
author: [The provision contributors (!UNKNOWN)]
options:
  token_lifetime: {description: Make a token that lasts this long and return C(join_line), type: str}
  await_cluster: {description: First wait until this master has founded its cluster, type: bool, default: false}
  idle_seconds: {description: End that wait once no step has run on the master for this long, type: int, default: 30}
  kubeconfig: {description: Return C(kubeconfig), type: bool, default: false}
  authorities: {description: Return C(authorities) for a further master, type: bool, default: false}
  kubelet: {description: Return C(kubelet) for a Node. It takes C(node) and this master's own settings, type: dict}
"""

EXAMPLES = """
- name: Make a join line that lasts a quarter of an hour
  provision.cluster.access:
    token_lifetime: 15m
  register: access
  no_log: true
"""

RETURN = """
join_line: {description: A C(kubeadm join) line. It is empty without O(token_lifetime)., returned: success, type: str}
kubeconfig: {description: The administrator's kubeconfig., returned: when asked for, type: str}
authorities: {description: The packed keys and certificates that masters share., returned: when asked for, type: str}
kubelet: {description: The packed credentials of a kubelet., returned: when asked for, type: str}
unfounded: {description: The wait ended without a cluster. Nothing else is returned., returned: then, type: bool}
problem:
  description: The failure's C(id), C(message), C(evidence) and C(fix).
  returned: failure
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.core import files
from ..module_utils.core.change import Data, pack
from ..module_utils.core.system import run
from ..module_utils.kube import kubeconfigs, packages_path
from ..module_utils.kube.kubeconfigs import ADMIN
from ..module_utils.kube.kubectl import Kubectl
from ..module_utils.kubeadm import founding, kubeadm
from ..module_utils.lifecycle import renewal
from ..module_utils.wrapper import answer


def access(module: AnsibleModule) -> Data:
    asked = module.params
    if asked["await_cluster"] and not founding.await_cluster(asked["idle_seconds"]):
        return {"unfounded": True}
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


def main() -> None:
    answer(
        access,
        token_lifetime={"type": "str", "no_log": False},
        await_cluster={"type": "bool", "default": False},
        idle_seconds={"type": "int", "default": 30},
        kubeconfig={"type": "bool", "default": False},
        authorities={"type": "bool", "default": False},
        kubelet={"type": "dict"},
    )


if __name__ == "__main__":
    main()
