DOCUMENTATION = """
module: uncordon
short_description: Lift the cordon of our own drain
description: [The `uncordon` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.kube import uncordon
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(uncordon, uncordon.observe)
