"""What the transport tells the engine of a node's work."""

from dataclasses import dataclass
from typing import Literal

from provision.cluster.plugins.module_utils.core.change import Data

Status = Literal["start", "ok", "failed", "unreachable"]


@dataclass(frozen=True)
class Event:
    """The start or the result of one task on one host."""

    status: Status
    host: str
    role: str
    task: str
    #: The name of the module or the look, when the task runs one.
    module: str
    #: The JSON of the task's result. Its keys depend on the module.
    result: Data
    time: float
