DOCUMENTATION = """
module: host
short_description: Turn swap off, and set modules, sysctls and certificate authorities
description: [The `host` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.host import host
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(host)
