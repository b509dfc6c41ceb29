DOCUMENTATION = """
module: labels
short_description: Label Nodes, and taint or untaint masters
description: [The `labels` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.kube import labels
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(labels, labels.observe)
