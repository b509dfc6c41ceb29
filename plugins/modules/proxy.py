DOCUMENTATION = """
module: proxy
short_description: Write the proxy drop-in of the daemon that pulls images
description: [The `proxy` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

from ..module_utils.linux import proxy
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(proxy, logins={"type": "dict"})
