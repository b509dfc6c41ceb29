DOCUMENTATION = """
module: ungiven_devices
short_description: Restart the pods that hold devices or sockets which they were not given
description: [The `ungiven_devices` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.vendors import ungiven_devices
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(ungiven_devices)
