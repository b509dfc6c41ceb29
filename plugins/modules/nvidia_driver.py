DOCUMENTATION = """
module: nvidia_driver
short_description: Install and hold NVIDIA's driver where there is none, and start the fabric manager
description: [The `nvidia_driver` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

from ..module_utils.vendors.nvidia import nvidia_driver
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(nvidia_driver, logins={"type": "dict"})
