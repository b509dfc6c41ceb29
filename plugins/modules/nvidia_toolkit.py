DOCUMENTATION = """
module: nvidia_toolkit
short_description: Install NVIDIA's container toolkit
description: [The `nvidia_toolkit` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

from ..module_utils.vendors.nvidia import nvidia_toolkit
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(nvidia_toolkit, logins={"type": "dict"})
