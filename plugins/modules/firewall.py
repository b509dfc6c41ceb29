DOCUMENTATION = """
module: firewall
short_description: Open the cluster's ports in ufw or firewalld
description: [The `firewall` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.host import firewall
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(firewall)
