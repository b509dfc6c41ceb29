#!/usr/bin/python

DOCUMENTATION = """
module: ascend_host
short_description: Create MindCluster's account and log folders
description:
  - The role C(provision.cluster.ascend_host) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Make the log folders of two components
  provision.cluster.ascend_host:
    settings: "{{ wanted | provision.cluster.with_texts('ascend_host') }}"
  vars:
    wanted:
      logs: {devicePlugin: 0, clusterd: 9000}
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

from ..module_utils.vendors.ascend import ascend_host
from ..module_utils.wrapper import converge


def main() -> None:
    converge(ascend_host)


if __name__ == "__main__":
    main()
