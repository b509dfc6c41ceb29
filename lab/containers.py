"""A lab whose nodes run Docker and hold a server image, so that Molecule's containers live inside them."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab import nodes, repositories
from lab.cache import digest, sh
from lab.images import images
from lab.network import FILES, REGISTRY

# The containers' own network exists only inside a node.
_PREPARE = f"""
swapoff --all; sed -i /swap/d /etc/fstab
mkdir /etc/docker
echo '{{"bip": "203.0.113.1/24", "insecure-registries": ["{REGISTRY}"]}}' > /etc/docker/daemon.json
apt-get update; apt-get install --yes --no-install-recommends docker.io
docker pull {REGISTRY}/server:lab
curl --fail --silent {FILES}/k8s/v1.34/deb/{{kubectl}} | dpkg-deb --extract - /opt/kubectl
"""


def up() -> None:
    """Start m1 and w1. Preparing them takes minutes, so their disks are saved."""
    name = f"molecule-{digest([str(images()), Path(__file__)])}"
    if (nodes.SAVED / name / "layout.json").exists():
        nodes.up_from(name)
        return
    for outdated in nodes.SAVED.glob("molecule-*"):
        shutil.rmtree(outdated)
    nodes.up(nodes.Layout("1.34", 1, ["cpu"]))
    script = _PREPARE.replace("{kubectl}", next(repositories.kubernetes("1.34").glob("kubectl_*.deb")).name)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda node: sh(*nodes.ssh(node, "sh", "-ec", script)), ("m1", "w1")))
    nodes.save(name)
