DOCUMENTATION = """
module: departure
short_description: Take a node out of etcd, or delete its Node
description: [It refuses to break quorum.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.lifecycle import departure
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(departure, departure.observe)
