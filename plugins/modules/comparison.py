#!/usr/bin/python

DOCUMENTATION = """
module: comparison
short_description: Compare several add-ons with the cluster, changing nothing
description:
  - It gives what each add-on's role would in check mode.
author: [The provision contributors (!UNKNOWN)]
options:
  addons: {description: The packed settings and objects of each by its role, type: str, required: true}
"""

EXAMPLES = """
- name: Find the add-ons' drift
  provision.cluster.comparison:
    addons: "{{ provision_addons }}"
  register: drift
"""

RETURN = """
by_role: {description: The changes that each add-on's role would make., returned: success, type: dict}
problem:
  description: The failure's C(id), C(message), C(evidence) and C(fix).
  returned: failure
  type: dict
"""

from functools import partial

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.core.change import Data, PublishedChange, unpack
from ..module_utils.core.system import run_parallel
from ..module_utils.kube.addons import objects
from ..module_utils.wrapper import answer


def _changes(want: objects.Settings) -> "list[PublishedChange]":
    return [change.public() for change in objects.diff(objects.observe(want), want)]


def compare(module: AnsibleModule) -> Data:
    addons = unpack(module.params["addons"])
    return {"by_role": run_parallel({role: partial(_changes, want) for role, want in addons.items()})}


def main() -> None:
    answer(compare, addons={"type": "str", "required": True, "no_log": True})


if __name__ == "__main__":
    main()
