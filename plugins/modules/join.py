DOCUMENTATION = """
module: join
short_description: Join a node with kubeadm
description: [The `join` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
options:
  join_line: {description: A `kubeadm join` line, type: str, default: ""}
  authorities: {description: What the `access` module returns for a further master, type: str, default: ""}
"""

from ..module_utils.kubeadm import join
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(join, join_line={"type": "str", "default": ""}, authorities={"type": "str", "default": ""})
