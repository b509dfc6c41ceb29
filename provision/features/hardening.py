"""Who gets the protections that a cluster of ours has from the start."""

from collections.abc import Iterable

from provision.config import Config
from provision.model.snapshot import Seen

#: The fix of a warning that an adopted cluster lacks one of them.
ON_REQUEST = "Set HARDEN=yes in env.conf, then run `provision apply`."


def is_wanted(config: Config, nodes: Iterable[Seen]) -> bool:
    """Whether these nodes get a protection: the masters for one of the cluster, or a single node for its own.

    What someone else built keeps its ways until env.conf asks. A protection that is there already stays in any case.
    """
    return config.harden == "yes" or not any(node.adopted for node in nodes)
