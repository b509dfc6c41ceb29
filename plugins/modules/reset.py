DOCUMENTATION = """
module: reset
short_description: Take off a node what provision put on it
description: [The commands `reset` and `remove` give the settings.]
extends_documentation_fragment: [provision.cluster.concern]
options:
  edit: {description: containerd's new files, type: str, required: true}
"""

from ..module_utils.lifecycle import reset
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(reset, reset.observe, packed="edit")
