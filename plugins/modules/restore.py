DOCUMENTATION = """
module: restore
short_description: Found a control plane from a backup
description: [The command `restore` gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.lifecycle import restore
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(restore, look_again=False)
