DOCUMENTATION = """
module: ascend_driver
short_description: Install Ascend's driver and firmware where there is no driver
description: [The `ascend_driver` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.vendors.ascend import ascend_driver
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(ascend_driver)
