#!/usr/bin/python

DOCUMENTATION = """
module: proxy
short_description: Write the proxy drop-in of the daemon that pulls images
description:
  - The role C(provision.cluster.proxy) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

EXAMPLES = """
- name: Give Docker a proxy, which it loads when the docker role next runs
  provision.cluster.proxy:
    settings: "{{ wanted | provision.cluster.with_texts('proxy') }}"
    logins: "{{ provision_logins | default({}) }}"
  vars:
    wanted:
      daemon: docker
      proxy: {HTTPS_PROXY: "http://proxy.example.com:3128", NO_PROXY: "localhost,127.0.0.1"}
      ca_checksum: ""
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

from ..module_utils.linux import proxy
from ..module_utils.wrapper import converge


def main() -> None:
    converge(proxy, logins={"type": "dict"})


if __name__ == "__main__":
    main()
