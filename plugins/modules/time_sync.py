#!/usr/bin/python

DOCUMENTATION = """
module: time_sync
short_description: Run chrony on a node whose clock nothing keeps right
description:
  - The role C(provision.cluster.time_sync) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

EXAMPLES = """
- name: Follow the site's time server
  provision.cluster.time_sync:
    settings: "{{ wanted | provision.cluster.with_texts('time_sync') }}"
  vars:
    wanted:
      servers: [192.0.2.1]
      proxy: {}
"""

RETURN = """
changes:
  description: What was changed or is due, each with C(target), C(summary), C(diff) and the C(consent) that it needs.
  returned: success, or when held
  type: list
  elements: dict
held: {description: The task failed because O(consent) lacks a kind., returned: when held, type: bool}
problem:
  description: The failure's C(id), C(message), C(evidence) and C(fix).
  returned: failure
  type: dict
"""

from ..module_utils.host import time_sync
from ..module_utils.wrapper import converge


def main() -> None:
    converge(time_sync, logins={"type": "dict"})


if __name__ == "__main__":
    main()
