#!/usr/bin/python

DOCUMENTATION = """
module: snapshot
short_description: Observe a node, changing nothing
description:
  - The result can hold other people's secrets from settings files, so do not log it.
author: [The provision contributors (!UNKNOWN)]
options:
  request: {description: Which sources and paths to test, type: dict, required: true}
  index: {description: The index of the bundle whose install is rehearsed, type: str}
extends_documentation_fragment: [provision.cluster.concern.logins]
"""

EXAMPLES = """
- name: Look at a node as the driver asks
  provision.cluster.snapshot:
    request: "{{ provision_request }}"
    logins: "{{ provision_logins | default({}) }}"
  register: seen
  no_log: true
"""

RETURN = """
snapshot:
  description: The state of each concern, and in C(gaps) what could not be seen.
  returned: success
  type: dict
problem:
  description: The failure's C(id), C(message), C(evidence) and C(fix).
  returned: failure
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.core.change import Data
from ..module_utils.inspection import snapshot
from ..module_utils.wrapper import answer


def look(module: AnsibleModule) -> Data:
    # The index and the logins are arguments of their own only so that they stay out of logs.
    request = module.params["request"].copy()
    request.update(index=module.params["index"], logins=module.params["logins"])
    return {"snapshot": snapshot.take(request)}


def main() -> None:
    answer(
        look,
        request={"type": "dict", "required": True},
        index={"type": "str", "no_log": True},
        logins={"type": "dict", "no_log": True},
    )


if __name__ == "__main__":
    main()
