DOCUMENTATION = """
module: ascend_host
short_description: Create MindCluster's account and log folders
description: [The `ascend_host` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.vendors.ascend import ascend_host
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(ascend_host)
