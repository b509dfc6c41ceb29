DOCUMENTATION = """
module: drain
short_description: Cordon Nodes and evict their pods
description: [The `drain` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.kube import drain
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(drain, drain.observe, look_again=False)
