"""The record, on a Node, of the accelerators that it has had."""

import contextlib
import json

from pydantic import BaseModel

from provision.cluster.plugins.module_utils.kube.cluster import RegisteredNode

#: The Node's annotation that holds its census.
DEVICES = "provision.cluster/devices"
#: The annotation that holds what the device plugins' settings took from the node.
PLUGIN_NEEDS = "provision.cluster/plugin-needs"


class Census(BaseModel):
    """A node's accelerators, as last seen working."""

    format: int = 1
    vendor: str
    #: Their PCI addresses.
    bus: list[str] = []
    #: The chips that the vendor's tool listed. A card may hold two.
    listed: list[str] = []

    @property
    def count(self) -> int:
        return max(len(self.bus), len(self.listed))

    def annotation(self) -> str:
        return json.dumps(self.model_dump(), sort_keys=True)

    @classmethod
    def stored_in(cls, registered: RegisteredNode) -> "Census | None":
        """Return a Node's census. A damaged one counts as none."""
        with contextlib.suppress(KeyError, ValueError):
            return cls.model_validate_json(registered["annotations"][DEVICES])
        return None
