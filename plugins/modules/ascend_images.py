DOCUMENTATION = """
module: ascend_images
short_description: Build MindCluster's images from the vendor's zips
description: [The `ascend_images` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

from ..module_utils.vendors.ascend import ascend_images
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(ascend_images, logins={"type": "dict"})
