DOCUMENTATION = """
module: docker_legacy
short_description: Carry Docker's mirrors and proxy over to containerd
description: [The command `upgrade` gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.runtime import docker_legacy
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(docker_legacy, docker_legacy.observe)
