#!/usr/bin/python

DOCUMENTATION = """
module: docker
short_description: Install or adopt Docker, and merge our settings into it
description:
  - The role C(provision.cluster.docker) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

EXAMPLES = """
- name: Install the system's usual Docker, and pull through a mirror
  provision.cluster.docker:
    settings: "{{ wanted | provision.cluster.with_texts('docker') }}"
  vars:
    wanted:
      packages: []
      mirrors: [https://mirror.example.com]
      insecure: []
      data_root: ""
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

from ..module_utils.runtime import docker
from ..module_utils.runtime.defaults import usual_packages
from ..module_utils.wrapper import converge


def observe(want: docker.Settings) -> docker.State:
    """Look at the runtime, and settle what to install if it is absent."""
    state = docker.observe()
    if not state["version"]:
        usual_packages.fill_in(want, "docker")
    return state


def main() -> None:
    converge(docker, observe, logins={"type": "dict"})


if __name__ == "__main__":
    main()
