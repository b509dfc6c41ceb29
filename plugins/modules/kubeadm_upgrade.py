DOCUMENTATION = """
module: kubeadm_upgrade
short_description: Run kubeadm's upgrade on a node
description: [The command `upgrade` gives the settings.]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

from ..module_utils.lifecycle import kubeadm_upgrade
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(kubeadm_upgrade, logins={"type": "dict"})
