DOCUMENTATION = """
module: containerd
short_description: Install or adopt containerd, and merge our settings into it
description: [The `containerd` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
options:
  edit: {description: The new files, type: str, required: true}
"""

from ..module_utils.runtime import containerd
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(containerd, packed="edit", logins={"type": "dict"})
