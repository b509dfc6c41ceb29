DOCUMENTATION = """
module: backup
short_description: Pack a snapshot of etcd and the PKI on a master
description: [The archive holds every secret of the cluster. The caller fetches it, then deletes it.]
options:
  name: {description: Its name among the staged files, type: str, required: true}
"""

from ..module_utils.lifecycle import backup
from ..module_utils.wrapper import answer

if __name__ == "__main__":
    answer(lambda module: {"backup": backup.take(module.params["name"])}, name={"type": "str", "required": True})
