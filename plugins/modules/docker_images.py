DOCUMENTATION = """
module: docker_images
short_description: Copy Docker's own images to containerd
description: [The command `upgrade` gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.runtime import docker_images
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(docker_images, docker_images.observe)
