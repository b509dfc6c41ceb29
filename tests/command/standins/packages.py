"""A stand-in for the package manager and its sources. Every source answers, and offers what is asked of it."""

import fnmatch

from lab.cache import LAB
from provision.cluster.plugins.module_utils.core.system import version_of
from provision.cluster.plugins.module_utils.inspection import probes
from provision.cluster.plugins.module_utils.net import web
from provision.cluster.plugins.module_utils.vendors.nvidia import nvidia_toolkit
from tests.command.standins import guard, services, vendors

VERSIONS = {"containerd": "1.6.20", "docker.io": "20.10.24", "nvidia-driver": vendors.NVIDIA_VERSION}
_UNITS = "/lib/systemd/system"
_PROGRAMS = {
    "containerd": ("containerd", "containerd-shim-runc-v2", "ctr", "runc"),
    "cri-tools": ("crictl",),
    "docker.io": ("docker", "dockerd"),
    "chrony": ("chronyc", "/usr/sbin/chronyd"),
    "nvidia-container-toolkit": (nvidia_toolkit.PROGRAM,),
    **{name: (name,) for name in ("kubelet", "kubeadm", "kubectl")},
    **{name: (f"/usr/sbin/{name}",) for name in ("haproxy", "keepalived")},
}
_DAEMONS = {"containerd": ("containerd", "/usr/bin/containerd"), "docker.io": ("docker", "/usr/bin/dockerd")}
_FILES = {
    "kubelet": {
        f"{_UNITS}/kubelet.service": (LAB / "packaging/kubelet.service").read_text(),
        f"{_UNITS}/kubelet.service.d/10-kubeadm.conf": (LAB / "packaging/10-kubeadm.conf").read_text(),
    }
}


def add(node, name, version=""):
    """Install one package, and start its daemon as Debian would. This must run on the node."""
    if name == "docker.io" and "containerd" not in node.packages:
        add(node, "containerd")
    held = node.packages.get(name, {}).get("held", False)
    node.packages[name] = {"version": f"{version or VERSIONS.get(name, '1.0.0')}-1.1", "held": held}
    for program in _PROGRAMS.get(name, ()):
        node.add_program(program)
    for path, text in _FILES.get(name, {}).items():
        node.disk.write(path, text)
    if name in _DAEMONS:
        service, program = _DAEMONS[name]
        node.disk.write(f"{_UNITS}/{service}.service", f"[Service]\nExecStart={program}\n")
        node.service(service).enabled = True
        services.start(node, service)
    if name.startswith("nvidia") and "driver" in name:
        vendors.install_driver(node)


def installed(patterns):
    found = guard.current().packages
    return {name: dict(found[name]) for name in found if any(fnmatch.fnmatch(name, one) for one in patterns)}


def install(packages, want, if_offered="", choose=None, lifted=(), announce=None):
    packages = {**packages, **(choose([], {}) if choose else {})}
    if announce:
        announce(list(packages), {name: "add" for name in packages if name not in guard.current().packages})
    for name, version in packages.items():
        add(guard.current(), name, version)


def _set_held(names, held):
    for name in names:
        guard.current().packages[name]["held"] = held


def hold(names):
    _set_held(names, True)


def release(names):
    _set_held(names, False)


def select_nvidia(manager, due, *_):
    return {"packages": dict.fromkeys(due["packages"], ""), "lacking": []}


def rehearse(installs, *_):
    asked = {role: install["packages"] for role, install in installs.items()}
    versions = {role: list(version_of(VERSIONS[name])) for role in asked for name in asked[role] if name in VERSIONS}
    return {"installs": asked, "problems": [], "held": [], "versions": versions}


def probe(request, proxies, runtime_proxies):
    def routes(name, url, through, **more):
        answer = {"failure": None, "hosts": [url.split("/")[2].partition(":")[0]], **more}
        return name, dict.fromkeys([probes.DIRECT, *([probes.PROXY] if web.proxy_for(url, through) else [])], answer)

    sources = [source for source in request["package_sources"] if source["family"] == "deb"]
    return dict(
        [
            *(routes(image, f"https://{image}", runtime_proxies) for image in request["images"]),
            *(routes(url, url, proxies) for url in request["servers"]),
            *(routes(one["url"], one["url"], proxies, versions=[one["version"] or "1.0.0"]) for one in sources),
        ]
    )
