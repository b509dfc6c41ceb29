"""What was settled for the cluster as a whole, for the roles of every node."""

from dataclasses import dataclass

from provision.catalogue import Release
from provision.model.desired import Storage
from provision.model.stack import Stack
from provision.resolve.endpoint import Endpoint
from provision.resolve.peers import Peers
from provision.supply.registries import Repository


@dataclass(frozen=True)
class Shared:
    release: Release
    pod_cidr: str
    service_cidr: str
    peers: Peers
    repository: Repository
    stack: Stack
    #: Each add-on's images, by their short names. Ascend's Volcano is among MindCluster's.
    images: dict[str, dict[str, str]]
    #: Each image's name at its maker, by its name in this cluster.
    originals: dict[str, str]
    verify_image: str
    storage: Storage
    endpoint: Endpoint
    #: The name of the master that founds the cluster, if there is none yet.
    founder: str
