DOCUMENTATION = """
module: plugin_restart
short_description: Recreate device plugins' pods after a change of runtime
description: [The `plugin_restart` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.kube import plugin_restart
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(plugin_restart, plugin_restart.observe)
