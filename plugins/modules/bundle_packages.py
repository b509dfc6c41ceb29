DOCUMENTATION = """
module: bundle_packages
short_description: Bring a node the packages that it lacks from a bundle
description: [The `bundle_packages` role gives the settings.]
options:
  index: {description: The repository's index from the filter `package_index`, type: str, required: true}
extends_documentation_fragment: [provision.cluster.concern]
"""

from ..module_utils.linux import bundle_packages
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(bundle_packages, bundle_packages.observe, packed="index", look_again=False)
