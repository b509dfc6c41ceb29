DOCUMENTATION = """
module: image_archive
short_description: Load an archive of images into the store that kubelet reads
description: [For `provision images load`.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.runtime import image_archive
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(image_archive)
