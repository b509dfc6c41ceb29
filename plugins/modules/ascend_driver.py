#!/usr/bin/python

DOCUMENTATION = """
module: ascend_driver
short_description: Install Ascend's driver and firmware where there is no driver
description:
  - The role C(provision.cluster.ascend_driver) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Install a driver that is in /var/lib/provision/staged
  provision.cluster.ascend_driver:
    settings: "{{ wanted | provision.cluster.with_texts('ascend_driver') }}"
    consent: [driver-install]
  vars:
    wanted:
      packages: {driver: {name: driver.run, path: /srv/driver.run}}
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

from ..module_utils.vendors.ascend import ascend_driver
from ..module_utils.wrapper import converge


def main() -> None:
    converge(ascend_driver)


if __name__ == "__main__":
    main()
