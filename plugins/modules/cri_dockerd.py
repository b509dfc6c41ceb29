DOCUMENTATION = """
module: cri_dockerd
short_description: Install or adopt cri-dockerd
description: [The `cri_dockerd` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.runtime import cri_dockerd
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(cri_dockerd)
