DOCUMENTATION = """
module: runtime_move
short_description: Take kubelet off dockershim
description: [The command `upgrade` gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.lifecycle import runtime_move
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(runtime_move)
