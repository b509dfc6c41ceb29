#!/usr/bin/python

DOCUMENTATION = """
module: containerd_info
short_description: Read containerd's settings, for the controller to edit
description:
  - The result can hold registry passwords, so do not log it.
author: [The provision contributors (!UNKNOWN)]
"""

EXAMPLES = """
- name: Read containerd's settings
  provision.cluster.containerd_info:
  register: containerd_found
  no_log: true
"""

RETURN = """
state: {description: The files and the running settings of containerd., returned: success, type: dict}
problem:
  description: The failure's C(id), C(message), C(evidence) and C(fix).
  returned: failure
  type: dict
"""

from ..module_utils.runtime import containerd
from ..module_utils.wrapper import answer


def main() -> None:
    answer(lambda module: {"state": containerd.observe()})


if __name__ == "__main__":
    main()
