#!/usr/bin/python

DOCUMENTATION = """
module: examination
short_description: Read what C(provision doctor) needs, changing nothing
description:
  - The result is packed, because a large cluster's would take Ansible long to go through.
author: [The provision contributors (!UNKNOWN)]
options:
  request: {description: Which services to look at and whether to ask the API, type: dict, required: true}
"""

EXAMPLES = """
- name: Examine a worker's daemons
  provision.cluster.examination:
    request: {services: [kubelet, containerd], api: false, pod: ""}
  register: examined
"""

RETURN = """
examination:
  description: What was read, as compressed JSON in Base64.
  returned: success
  type: str
problem:
  description: The failure's C(id), C(message), C(evidence) and C(fix).
  returned: failure
  type: dict
"""

from ..module_utils.core.change import pack
from ..module_utils.inspection import examination
from ..module_utils.wrapper import answer, printable


def main() -> None:
    answer(
        lambda module: {"examination": pack(printable(examination.take(module.params["request"])))},
        request={"type": "dict", "required": True},
    )


if __name__ == "__main__":
    main()
