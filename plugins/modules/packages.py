DOCUMENTATION = """
module: packages
short_description: Install and hold Kubernetes' packages
description: [The `kubernetes_packages` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

from ..module_utils.kubeadm import packages
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(packages, logins={"type": "dict"})
