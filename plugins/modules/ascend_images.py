#!/usr/bin/python

DOCUMENTATION = """
module: ascend_images
short_description: Build MindCluster's images from the vendor's zips
description:
  - The role C(provision.cluster.ascend_images) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
extends_documentation_fragment: [provision.cluster.concern, provision.cluster.concern.logins]
"""

EXAMPLES = """
- name: Build ClusterD's image from a zip that is in /var/lib/provision/staged
  provision.cluster.ascend_images:
    settings: "{{ wanted | provision.cluster.with_texts('ascend_images') }}"
  vars:
    wanted:
      runtime: docker
      builds: [{image: "clusterd:v26.1.0", dockerfile: Dockerfile, zip: {name: clusterd.zip, path: /srv/clusterd.zip}}]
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

from ..module_utils.vendors.ascend import ascend_images
from ..module_utils.wrapper import converge


def main() -> None:
    converge(ascend_images, logins={"type": "dict"})


if __name__ == "__main__":
    main()
