DOCUMENTATION = """
module: api_front
short_description: Run HAProxy or keepalived in front of the API servers
description: [The `api_front` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

from ..module_utils.kubeadm import load_balancer
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(load_balancer, logins={"type": "dict"})
