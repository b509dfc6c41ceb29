DOCUMENTATION = """
module: docker
short_description: Install or adopt Docker, and merge our settings into it
description: [The `docker` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

from ..module_utils.runtime import docker
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(docker, logins={"type": "dict"})
