DOCUMENTATION = """
module: api_address
short_description: Point a member at the cluster's API endpoint
description: [The `api_address` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.kubeadm import api_address
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(api_address)
