DOCUMENTATION = """
module: objects
short_description: Apply, compare and prune the API objects of an add-on
description: [Each add-on's role gives the settings.]
extends_documentation_fragment: [provision.cluster.concern]
options:
  objects: {description: The packed objects, type: str, required: true}
"""

from ..module_utils.kube.addons import objects
from ..module_utils.wrapper import converge

if __name__ == "__main__":
    converge(objects, objects.observe, packed="objects", look_again=False)
