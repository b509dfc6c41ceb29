"""Ways in which a built cluster drifts. Those of one round are made together, since they do not affect each other."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from lab.network import PROXY
from tests.support import eventually, kubectl, on

DAEMON_JSON = "/etc/docker/daemon.json"
CONFIG_TOML = "/etc/containerd/config.toml"
HUB_MIRROR = "/etc/containerd/certs.d/docker.io/hosts.toml"


@dataclass
class Drift:
    name: str
    cause: Callable[[], object]
    #: The fields of a change that `plan` must show, and a text in that change.
    shown: dict
    text: str
    #: Asks the running system, not a file.
    repaired: Callable[[], bool]


def edit_daemon_json(node, edit):
    settings = json.loads(on(node, f"cat {DAEMON_JSON}"))
    edit(settings)
    on(node, f"cat > {DAEMON_JSON}", json.dumps(settings))


def restart(runtime):
    return f"systemctl daemon-reload; systemctl reset-failed; systemctl restart {runtime}"


def daemon_environment(node, runtime):
    return on(node, f"tr '\\0' '\\n' < /proc/$(systemctl show --value -p MainPID {runtime})/environ").splitlines()


def uses_systemd_cgroups(node, runtime):
    if runtime == "docker":
        return on(node, "docker info -f '{{.CgroupDriver}}'") == "systemd"
    started = on(node, "journalctl -u containerd -o cat | grep 'Start cri plugin with config' | tail -1")
    return "SystemdCgroup:true" in started


def _to_cgroupfs(runtime):
    if runtime == "docker":
        return f"sed -i s/cgroupdriver=systemd/cgroupdriver=cgroupfs/ {DAEMON_JSON}"
    return f"sed -i 's/SystemdCgroup = true/SystemdCgroup = false/' {CONFIG_TOML}"


def _remove_mirror(runtime):
    if runtime == "docker":
        edit_daemon_json("w1", lambda settings: settings.update({"registry-mirrors": []}))
        on("w1", "systemctl reload docker")
    else:
        on("w1", f"rm {HUB_MIRROR}")


def _pulls_through_the_mirror(runtime):
    if runtime == "docker":
        return "registry.lab:5000" in on("w1", "docker info -f '{{.RegistryConfig.Mirrors}}'")
    pull = "ctr --debug images pull --hosts-dir /etc/containerd/certs.d docker.io/library/busybox:lab"
    return "registry.lab:5000" in on("w1", f"{pull} 2>&1")


def _calico_method():
    path = "{.spec.template.spec.containers[0].env[?(@.name=='IP_AUTODETECTION_METHOD')].value}"
    return kubectl(f'get daemonset calico-node -n kube-system -o "jsonpath={path}"')


def node_object(name):
    return json.loads(kubectl(f"get node {name} -o json"))


def is_ready(name):
    conditions = node_object(name)["status"]["conditions"]
    return any(condition["type"] == "Ready" and condition["status"] == "True" for condition in conditions)


def _delete_node():
    kubectl("delete node w1")
    eventually(lambda: "w1" not in kubectl("get nodes -o name"))


def rounds(runtime):
    settings = DAEMON_JSON if runtime == "docker" else CONFIG_TOML
    drop_in = f"/etc/systemd/system/{runtime}.service.d/zz-provision-proxy.conf"
    first = [
        Drift(
            "swap on",
            lambda: on("w1", "swapon /swapfile"),
            {"node": "w1", "role": "host"},
            "Turn swap off",
            lambda: "/swapfile" not in on("w1", "cat /proc/swaps"),
        ),
        Drift(
            "forwarding off",
            lambda: on("w1", "sysctl -w net.ipv4.ip_forward=0"),
            {"node": "w1", "role": "host"},
            "net.ipv4.ip_forward",
            lambda: on("w1", "sysctl -n net.ipv4.ip_forward") == "1",
        ),
        Drift(
            "mirror removed",
            lambda: _remove_mirror(runtime),
            {"node": "w1", "role": runtime},
            "http://registry.lab:5000",
            lambda: _pulls_through_the_mirror(runtime),
        ),
        Drift(
            "cgroup driver changed",
            lambda: on("w2", f"{_to_cgroupfs(runtime)}; {restart(runtime)}"),
            {"node": "w2", "role": runtime, "target": settings},
            "systemd" if runtime == "docker" else "SystemdCgroup",
            lambda: uses_systemd_cgroups("w2", runtime),
        ),
        Drift(
            "label removed",
            lambda: kubectl("label node w1 host-arch-"),
            {"node": "w1", "role": "labels"},
            "host-arch",
            lambda: node_object("w1")["metadata"]["labels"]["host-arch"] == "huawei-x86",
        ),
        Drift(
            "autodetection edited",
            lambda: kubectl(
                "set env daemonset/calico-node -n kube-system -c calico-node IP_AUTODETECTION_METHOD=first-found"
            ),
            {"node": None, "role": "calico"},
            "first-found",
            lambda: _calico_method() == "kubernetes-internal-ip",
        ),
    ]
    second = [
        Drift(
            "proxy drop-in deleted",
            lambda: on("w1", f"rm {drop_in}; {restart(runtime)}"),
            {"node": "w1", "role": "proxy", "target": drop_in},
            "EnvironmentFile",
            lambda: any(
                line.startswith("HTTP_PROXY=") and PROXY[7:] in line for line in daemon_environment("w1", runtime)
            ),
        ),
        Drift(
            "daemon holds old settings",
            lambda: on(
                "w2",
                f"cp -p {settings} right; {_to_cgroupfs(runtime)}; {restart(runtime)}; cp -p right {settings}",
            ),
            {"node": "w2", "role": runtime, "target": f"{runtime}.service"},
            "cgroup",
            lambda: uses_systemd_cgroups("w2", runtime),
        ),
        Drift(
            "kubelet stopped and disabled",
            lambda: on("m1", "systemctl disable --now kubelet"),
            {"node": "m1", "role": "kubelet"},
            "Start kubelet at boot",
            lambda: (
                on("m1", "systemctl is-active kubelet; systemctl is-enabled kubelet").split() == ["active", "enabled"]
            ),
        ),
    ]
    third = [
        Drift(
            "node deleted",
            _delete_node,
            {"node": "w1", "role": "kubelet"},
            "registers its Node again",
            lambda: is_ready("w1") and node_object("w1")["metadata"]["labels"]["site"] == "lab",
        )
    ]
    return [first, second, third]
