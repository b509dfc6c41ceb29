DOCUMENTATION = """
module: kubelet
short_description: Give kubelet its flags and keep it running
description: [The `kubelet` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.kubeadm import kubelet
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(kubelet, kubelet.observe_for)
