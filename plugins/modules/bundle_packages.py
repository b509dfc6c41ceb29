#!/usr/bin/python

DOCUMENTATION = """
module: bundle_packages
short_description: Bring a node the packages that it lacks from a bundle
description:
  - The role C(provision.cluster.bundle_packages) runs this module, and its README describes the settings.
author: [The provision contributors (!UNKNOWN)]
options:
  index: {description: The repository's index from the filter C(package_index), type: str, required: true}
extends_documentation_fragment: [provision.cluster.concern]
"""

EXAMPLES = """
- name: Make a local repository of the staged packages
  provision.cluster.bundle_packages:
    settings: "{{ wanted | provision.cluster.with_texts('bundle_packages') }}"
    index: "{{ wanted | provision.cluster.package_index }}"
  vars:
    wanted:
      packages: {conntrack: ""}
      bundle: /srv/site.bundle
      platform: debian-12/amd64
      cache: /srv/downloads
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

from ..module_utils.linux import bundle_packages
from ..module_utils.wrapper import converge


def main() -> None:
    converge(bundle_packages, bundle_packages.observe, packed="index", look_again=False)


if __name__ == "__main__":
    main()
