DOCUMENTATION = """
module: ascend_runtime
short_description: Install Ascend Docker Runtime's programs
description: [The `ascend_runtime` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.vendors.ascend import ascend_runtime
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(ascend_runtime)
