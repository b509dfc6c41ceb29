DOCUMENTATION = """
module: api_server
short_description: Give a running API server optional features, encryption and an audit log
description: [The `api_server` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.kubeadm import api_server
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(api_server)
