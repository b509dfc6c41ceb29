DOCUMENTATION = """
module: api_front
short_description: Run HAProxy or keepalived in front of the API servers
description: [The `api_front` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

from ..module_utils import api_front
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(api_front, logins={"type": "dict"})
