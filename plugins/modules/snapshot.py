DOCUMENTATION = """
module: snapshot
short_description: Observe a node, changing nothing
description: [The result can hold other people's secrets from settings files, so do not log it.]
options:
  request: {description: Which sources and paths to test, type: dict, required: true}
  index: {description: The index of the bundle whose install is rehearsed, type: str}
extends_documentation_fragment: [provision.cluster.concern.logins]
"""

from ..module_utils.inspection import snapshot
from ..module_utils.wrapper import answer

if __name__ == "__main__":
    answer(
        lambda module: {"snapshot": snapshot.take({**module.params["request"], **module.params})},
        request={"type": "dict", "required": True},
        index={"type": "str", "no_log": True},
        logins={"type": "dict", "no_log": True},
    )
