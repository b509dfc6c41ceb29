DOCUMENTATION = """
module: containerd_info
short_description: Read containerd's settings, for the controller to edit
description: [The result can hold registry passwords, so do not log it.]
"""

from ..module_utils.runtime import containerd
from ..module_utils.wrapper import answer

if __name__ == "__main__":
    answer(lambda module: {"state": containerd.observe()})
