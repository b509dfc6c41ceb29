DOCUMENTATION = """
module: before_reboot
short_description: Note the containers to start again after a reboot
description: [It takes no settings.]
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.runtime import before_reboot
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(before_reboot, look_again=False)
