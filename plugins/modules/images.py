DOCUMENTATION = """
module: images
short_description: Pull images into the store that kubelet reads
description: [The `images` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils import images
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(images)
