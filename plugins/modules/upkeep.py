DOCUMENTATION = """
module: upkeep
short_description: Install the timers that back a master up and renew its certificates
description: [The `upkeep` role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
options:
  program: {description: What the filter `upkeep_program` returns, type: str, required: true}
"""

from ..module_utils.lifecycle import upkeep
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(upkeep, packed="program")
