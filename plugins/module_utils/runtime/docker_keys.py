"""Lists the keys of daemon.json and dockerd's flags, with their types and the versions that know them.

Docker refuses to start with a key that matches none of its flags. This follows moby's flag tables, 18.09 to 29.
"""

from __future__ import annotations

from typing import Any

from ..core.change import Data

#: The keys, grouped under an example of their type.
_BY_EXAMPLE: list[tuple[object, str]] = [
    (
        True,
        "allow-direct-routing cri-containerd debug disable-legacy-registry experimental icc init ip-forward "
        "ip-forward-no-drop ip-masq ip6tables iptables ipv6 live-restore no-new-privileges raw-logs restart rootless "
        "selinux-enabled tls tlsverify userland-proxy",
    ),
    (
        1,
        "cpu-rt-period cpu-rt-runtime default-stop-timeout max-concurrent-downloads max-concurrent-uploads "
        "max-download-attempts mtu network-control-plane-mtu network-diagnostic-port oom-score-adjust shutdown-timeout",
    ),
    (
        "text",
        "api-cors-header bip bip6 bridge bridge-accept-fwmark cgroup-parent cluster-advertise cluster-store containerd "
        "containerd-namespace containerd-plugins-namespace data-root default-cgroupns-mode default-gateway "
        "default-gateway-v6 default-ipc-mode default-runtime default-shm-size deprecated-key-path exec-root "
        "firewall-backend fixed-cidr fixed-cidr-v6 graph group host-gateway-ip http-proxy https-proxy init-path ip "
        "log-driver log-format log-level metrics-addr min-api-version no-proxy pidfile seccomp-profile storage-driver "
        "swarm-default-advertise-addr tlscacert tlscert tlskey userland-proxy-path userns-remap",
    ),
    (
        ["text"],
        "allow-nondistributable-artifacts authorization-plugins cdi-spec-dirs dns dns-opts dns-search exec-opts "
        "host-gateway-ips hosts insecure-registries labels node-generic-resources registry-mirrors storage-opts",
    ),
    ([{}], "default-address-pools"),
    ({"name": "text"}, "cluster-store-opts log-opts"),
    ({"name": True}, "features"),
    ({"name": {}}, "default-network-opts default-ulimits runtimes"),
    ({}, "builder nri-opts"),
]
#: A value of the right type for each key.
EXAMPLES = {key: example for example, keys in _BY_EXAMPLE for key in keys.split()}
#: The keys that each major version brought, and those that it dropped.
_ADDED = {
    19: "containerd-namespace containerd-plugins-namespace rootless",
    20: "default-cgroupns-mode host-gateway-ip ip6tables max-download-attempts",
    23: "http-proxy https-proxy no-proxy",
    24: "default-network-opts",
    25: "cdi-spec-dirs log-format",
    28: "allow-direct-routing bip6 host-gateway-ips ip-forward-no-drop",
    29: "bridge-accept-fwmark default-stop-timeout firewall-backend min-api-version nri-opts",
}
_REMOVED = {
    19: "disable-legacy-registry",
    24: "cluster-advertise cluster-store cluster-store-opts graph",
    26: "oom-score-adjust",
    29: "api-cors-header",
}
#: Flags whose key in daemon.json has another name.
KEY_OF_FLAG = {
    "H": "hosts",
    "host": "hosts",
    "D": "debug",
    "s": "storage-driver",
    "g": "data-root",
    "graph": "data-root",
    "l": "log-level",
    "b": "bridge",
    "add-runtime": "runtimes",
    "dns-opt": "dns-opts",
    **{
        flag: f"{flag}s"
        for flag in ("exec-opt", "registry-mirror", "label", "log-opt", "storage-opt", "default-ulimit")
    },
    "insecure-registry": "insecure-registries",
    "default-address-pool": "default-address-pools",
    "authorization-plugin": "authorization-plugins",
    "node-generic-resource": "node-generic-resources",
}


def known(version: list[int]) -> set[str]:
    """Return the keys that this Docker takes. With no version, return those that any Docker takes."""
    if not version:
        return set(EXAMPLES)
    too_new = [key for major, keys in _ADDED.items() if version[0] < major for key in keys.split()]
    dropped = [key for major, keys in _REMOVED.items() if version[0] >= major for key in keys.split()]
    return {key for key in EXAMPLES if key not in too_new and key not in dropped}


def flattened(document: Data) -> list[str]:
    """Return the keys as Docker checks them. An object that is no option's value stands for the keys inside it."""
    keys: list[str] = []
    for key, value in document.items():
        is_a_group = isinstance(value, dict) and key not in EXAMPLES
        keys += value if is_a_group else [key]
    return keys


def fits(value: Any, example: Any) -> bool:
    """Tell whether Go's JSON decoder takes this value where the example is right. It takes null anywhere."""
    if value is None:
        return True
    if type(value) is not type(example):
        return False
    if isinstance(example, list):
        return all(fits(item, example[0]) for item in value)
    if isinstance(example, dict) and example:
        return all(fits(item, example["name"]) for item in value.values())
    return True
