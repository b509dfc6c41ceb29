DOCUMENTATION = """
module: renewal
short_description: Renew a node's certificates
description: [The command `certs renew` gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
options:
  credentials: {description: What the `access` module returns for kubelet, type: str, required: true}
"""

from ..module_utils.lifecycle import renewal
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(renewal, packed="credentials", look_again=False)
