DOCUMENTATION = """
module: images
short_description: Put images into the store that kubelet reads
description: [The `images` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

from ..module_utils.runtime import images
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(images, logins={"type": "dict"})
