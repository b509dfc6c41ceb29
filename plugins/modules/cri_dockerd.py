#!/usr/bin/python

DOCUMENTATION = """
module: cri_dockerd
short_description: Install or adopt cri-dockerd
description:
  - The role C(provision.cluster.cri_dockerd) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Install a release that is in /var/lib/provision/staged
  provision.cluster.cri_dockerd:
    settings: "{{ wanted | provision.cluster.with_texts('cri_dockerd') }}"
  vars:
    wanted:
      archive: {name: cri-dockerd.tgz, path: /srv/cri-dockerd.tgz}
      pause_image: registry.k8s.io/pause:3.10.1
      guard_images: true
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

from ..module_utils.runtime import cri_dockerd
from ..module_utils.wrapper import converge


def main() -> None:
    converge(cri_dockerd)


if __name__ == "__main__":
    main()
