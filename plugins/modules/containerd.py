#!/usr/bin/python

DOCUMENTATION = """
module: containerd
short_description: Install or adopt containerd, and merge our settings into it
description:
  - The role C(provision.cluster.containerd) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
options:
  edit: {description: The new files, type: str, required: true}
"""

EXAMPLES = """
- name: Read containerd's settings
  provision.cluster.containerd_info:
  register: containerd_found
  no_log: true

- name: Pull through a mirror
  provision.cluster.containerd:
    settings: "{{ wanted | provision.cluster.with_texts('containerd') }}"
    edit: "{{ containerd_found.state | provision.cluster.containerd_edit(wanted) }}"
    consent: [runtime-restart]
  vars:
    wanted:
      packages: []
      mirrors: [https://mirror.example.com]
      insecure: []
      data_root: ""
      proxy: {}
      pause_image: registry.k8s.io/pause:3.10.1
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

from ..module_utils.runtime import containerd
from ..module_utils.runtime.defaults import usual_packages
from ..module_utils.wrapper import converge


def observe(want: containerd.Settings) -> containerd.State:
    """Look at the runtime, and settle what to install if it is absent."""
    state = containerd.observe()
    if not state["version"]:
        usual_packages.fill_in(want, "containerd")
    return state


def main() -> None:
    converge(containerd, observe, packed="edit", logins={"type": "dict"})


if __name__ == "__main__":
    main()
