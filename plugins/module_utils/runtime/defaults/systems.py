"""The runtimes' packages on each system, for roles that run without the driver and its catalogue.

Generated from provision/catalogue/systems.yml: python -m provision.output.role_reference
"""

from __future__ import annotations

from typing import NamedTuple


class System(NamedTuple):
    name: str
    version: str
    family: str
    packages: dict[str, list[str]]
    #: The runtimes that come from Docker's own repository, and the release of RHEL whose packages suit.
    from_docker: list[str]
    rhel_release: int


DOCKER_REPOSITORY = "https://download.docker.com/linux/centos"
# fmt: off
SYSTEMS = [
    System("debian", "12", "deb",
           {"docker": ["docker.io"], "containerd": ["containerd"]}, [], 0),
    System("debian", "13", "deb",
           {"docker": ["docker.io", "docker-cli"], "containerd": ["containerd"]}, [], 0),
    System("ubuntu", "20.04", "deb",
           {"docker": ["docker.io"], "containerd": ["containerd"]}, [], 0),
    System("ubuntu", "22.04", "deb",
           {"docker": ["docker.io"], "containerd": ["containerd"]}, [], 0),
    System("ubuntu", "24.04", "deb",
           {"docker": ["docker.io"], "containerd": ["containerd"]}, [], 0),
    System("ubuntu", "26.04", "deb",
           {"docker": ["docker.io"], "containerd": ["containerd"]}, [], 0),
    System("openeuler", "22.03", "rpm",
           {"docker": ["docker-engine"], "containerd": ["containerd.io"]}, ["containerd"], 8),
    System("openeuler", "24.03", "rpm",
           {"docker": ["docker-engine"], "containerd": ["containerd"]}, [], 0),
    System("kylin", "v10", "rpm",
           {"docker": ["docker-engine"], "containerd": ["containerd.io"]}, ["containerd"], 8),
    System("kylin", "v10-sp1", "rpm",
           {"docker": ["docker-engine"], "containerd": ["containerd.io"]}, ["containerd"], 8),
    System("kylin", "v10-sp2", "rpm",
           {"docker": ["docker-engine"], "containerd": ["containerd.io"]}, ["containerd"], 8),
    System("kylin", "v11", "rpm",
           {"docker": ["docker-engine"], "containerd": ["containerd"]}, [], 0),
    System("rocky", "8", "rpm",
           {"docker": ["docker-ce"], "containerd": ["containerd.io"]}, ["docker", "containerd"], 8),
    System("rocky", "9", "rpm",
           {"docker": ["docker-ce"], "containerd": ["containerd.io"]}, ["docker", "containerd"], 9),
    System("rocky", "10", "rpm",
           {"docker": ["docker-ce"], "containerd": ["containerd.io"]}, ["docker", "containerd"], 10),
    System("rhel", "8", "rpm",
           {"docker": ["docker-ce"], "containerd": ["containerd.io"]}, ["docker", "containerd"], 8),
    System("rhel", "9", "rpm",
           {"docker": ["docker-ce"], "containerd": ["containerd.io"]}, ["docker", "containerd"], 9),
    System("rhel", "10", "rpm",
           {"docker": ["docker-ce"], "containerd": ["containerd.io"]}, ["docker", "containerd"], 10),
    System("anolis", "8", "rpm",
           {"docker": ["docker-ce"], "containerd": ["containerd.io"]}, ["docker", "containerd"], 8),
    System("anolis", "23", "rpm",
           {"docker": ["docker-ce"], "containerd": ["containerd.io"]}, ["docker", "containerd"], 9),
    System("alinux", "3", "rpm",
           {"docker": ["docker-ce"], "containerd": ["containerd.io"]}, ["docker", "containerd"], 8),
    System("tencentos", "3", "rpm",
           {"docker": ["docker-ce"], "containerd": ["containerd.io"]}, ["docker", "containerd"], 8),
]
# fmt: on
