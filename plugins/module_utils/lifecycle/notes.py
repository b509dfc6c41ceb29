"""Names the records by which a node knows that an upgrade or a reset is half done.

They stand apart from the code that writes them, so that the timers' program can read them without packing that code.
"""

from __future__ import annotations

from typing import cast

from ..core import files
from ..core.typed import NotRequired, TypedDict

UPGRADE, RUNTIME_MOVE, RESET = "upgrade", "runtime_move", "reset"


class Upgrade(TypedDict):
    #: The version of an upgrade that is under way.
    to: NotRequired[str]
    #: This master began that upgrade for the whole cluster.
    leads: NotRequired[bool]
    #: The version of the last upgrade that kubeadm finished.
    done: NotRequired[str]


def upgrade() -> Upgrade:
    return cast(Upgrade, files.load_record(UPGRADE))


def is_upgrading() -> bool:
    return "to" in upgrade()
