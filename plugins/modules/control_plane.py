DOCUMENTATION = """
module: control_plane
short_description: Found the control plane with kubeadm
description: [The `control_plane` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.kubeadm import control_plane
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(control_plane)
