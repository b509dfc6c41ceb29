#!/usr/bin/python

DOCUMENTATION = """
module: ascend_runtime
short_description: Install Ascend Docker Runtime's programs
description:
  - The role C(provision.cluster.ascend_runtime) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Run an installer that is in /var/lib/provision/staged
  provision.cluster.ascend_runtime:
    settings: "{{ wanted | provision.cluster.with_texts('ascend_runtime') }}"
  vars:
    wanted:
      version: 26.1.0
      installer: {name: runtime.run, path: /srv/runtime.run}
      accept_eula: true
      cache: /srv/downloads
      proxy: {}
      ca_bundle: ""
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

from ..module_utils.vendors.ascend import ascend_runtime
from ..module_utils.wrapper import converge


def main() -> None:
    converge(ascend_runtime)


if __name__ == "__main__":
    main()
