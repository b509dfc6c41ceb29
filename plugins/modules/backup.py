#!/usr/bin/python

DOCUMENTATION = """
module: backup
short_description: Pack a snapshot of etcd and the PKI on a master
description:
  - The archive holds every secret of the cluster. The caller fetches it, then deletes it.
author: [The provision contributors (!UNKNOWN)]
options:
  name: {description: Its name among the staged files, type: str, required: true}
"""

EXAMPLES = """
- name: Write /var/lib/provision/staged/control-plane.tar
  provision.cluster.backup:
    name: control-plane.tar
"""

RETURN = """
backup: {description: What a restore must know before it opens the archive., returned: success, type: dict}
problem:
  description: The failure's C(id), C(message), C(evidence) and C(fix).
  returned: failure
  type: dict
"""

from ..module_utils.lifecycle import backup
from ..module_utils.wrapper import answer


def main() -> None:
    answer(lambda module: {"backup": backup.take(module.params["name"])}, name={"type": "str", "required": True})


if __name__ == "__main__":
    main()
