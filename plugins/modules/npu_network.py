DOCUMENTATION = """
module: npu_network
short_description: Give the NPUs' network ports their addresses
description: [The `npu_network` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.vendors.ascend import npu_network
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(npu_network, lambda want: npu_network.observe(list(want["ports"])))
