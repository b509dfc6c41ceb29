DOCUMENTATION = """
module: set_aside
short_description: Stop a control plane, and keep its data
description: [The command `restore` runs it on every master.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.lifecycle import set_aside
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(set_aside)
