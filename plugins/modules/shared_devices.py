DOCUMENTATION = """
module: shared_devices
short_description: Uncordon Nodes whose devices were held outside Kubernetes
description: [The `shared_devices` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.kube import shared_devices
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(shared_devices, shared_devices.observe)
