"""A stand-in for Docker 20.10 and cri-dockerd. It holds other people's containers, and never shows kubelet's."""

import json

from provision.cluster.plugins.module_utils.runtime import cri_dockerd, docker_settings
from provision.cluster.plugins.module_utils.runtime.guards import image_guard
from tests.command.standins import not_simulated, packages, services
from tests.command.standins.programs import Exit, options, program


def _load(node):
    document = json.loads(node.disk.read("/etc/docker/daemon.json") or "{}")
    wanted = docker_settings.effective(document, {})
    node.loaded["docker"] = {
        "ServerVersion": packages.VERSIONS["docker.io"],
        "RegistryConfig": {
            "Mirrors": wanted["registry-mirrors"],
            "IndexConfigs": {name: {"Secure": False} for name in wanted["insecure-registries"]},
        },
        "LiveRestoreEnabled": wanted["live-restore"],
        "Runtimes": {"runc": {"path": "runc"}, **document.get("runtimes", {})},
        "CgroupDriver": wanted["cgroup-driver"] or "systemd",
        "DefaultRuntime": wanted["default-runtime"],
        "LoggingDriver": wanted["log-driver"],
        "Driver": "overlay2",
        "DockerRootDir": document.get("data-root", "/var/lib/docker"),
    }


def _start(node):
    kept_running = node.loaded.get("docker", {}).get("LiveRestoreEnabled")
    _load(node)
    for container in node.docker_containers.values():
        container["State"]["Running"] &= bool(kept_running)


services.ON_START["docker"], services.ON_RELOAD["docker"] = _start, _load
services.ON_START[cri_dockerd.NAME] = lambda node: node.disk.write(cri_dockerd.SOCKET, "")
services.ON_START[image_guard.NAME] = lambda node: node.disk.write(image_guard.SOCKET, "")


def container(name, devices, host_config):
    """As `docker inspect` shows one."""
    mapped = [{"PathOnHost": path} for path in devices]
    host = {"Runtime": "runc", "AutoRemove": False, "Privileged": False, "Devices": mapped, **host_config}
    return {"Name": f"/{name}", "HostConfig": host, "Config": {"Env": [], "Labels": {}}, "State": {"Running": True}}


@program("dockerd")
def _dockerd(node, arguments, stdin):
    return f"Docker version {packages.VERSIONS['docker.io']}"


@program("docker")
def _docker(node, arguments, stdin):
    if not node.runs("docker"):
        raise Exit("Cannot connect to the Docker daemon at unix:///var/run/docker.sock.")
    (given, (verb, *words)), known = options(arguments), node.docker_containers
    layout = (given["format"] or words.pop(0)) if "format" in given else ""
    match verb:
        case "info":
            return json.dumps(node.loaded["docker"]) if "json" in layout else node.loaded["docker"]["DockerRootDir"]
        case "ps":
            names = [name for name, one in known.items() if one["State"]["Running"] or "all" in given]
            return "" if "filter" in given else "\n".join(names)
        case "container" if words[0] == "inspect":
            return json.dumps([known[name] for name in words[1:]])
        case "images":
            return "\n".join(f"{name} id:{name}" for name in node.images["docker"])
        case "pull" | "tag":
            node.images["docker"].append(words[-1])
        case "start":
            known[words[0]]["State"]["Running"] = True
        case _:
            not_simulated(f"docker {arguments}")
    return ""
