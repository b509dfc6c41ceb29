DOCUMENTATION = """
module: npu_ping
short_description: Ping from the NPUs' own network ports
description: [It returns the ports that got no answer as `unanswered`.]
options:
  peers: {description: The address for each port to ping, type: dict, required: true}
"""

from ..module_utils.vendors.ascend import npu_network
from ..module_utils.wrapper import answer

if __name__ == "__main__":
    answer(
        lambda module: {"unanswered": npu_network.unreachable(module.params["peers"])},
        peers={"type": "dict", "required": True},
    )
