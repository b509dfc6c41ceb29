DOCUMENTATION = """
module: examination
short_description: Read what `provision doctor` needs, changing nothing
description: [The result is packed, because a large cluster's would take Ansible long to go through.]
options:
  request: {description: Which services to look at and whether to ask the API, type: dict, required: true}
"""

from ..module_utils.core.change import pack
from ..module_utils.inspection import examination
from ..module_utils.wrapper import answer, printable

if __name__ == "__main__":
    answer(
        lambda module: {"examination": pack(printable(examination.take(module.params["request"])))},
        request={"type": "dict", "required": True},
    )
