"""What a static pod's manifest says, cut down to what may leave the node."""

from __future__ import annotations

import re

from . import systemd, yaml_text
from .change import Data
from .logins import redact


def container(pod: Data) -> Data:
    """The first one, which is the only one in kubeadm's pods."""
    spec = pod.get("spec")
    listed = spec.get("containers") if isinstance(spec, dict) else None
    return listed[0] if listed and isinstance(listed, list) and isinstance(listed[0], dict) else {}


def flags(pod: Data) -> dict[str, list[str]]:
    own = container(pod)
    return systemd.flags([str(word) for key in ("command", "args") for word in own.get(key) or []])


def summary(manifest: str | None) -> Data:
    pod = yaml_text.mapping(manifest)
    own = container(pod)
    variables = map(str, yaml_text.find(own.get("env"), "name"))
    return {
        "image": str(own.get("image") or ""),
        "flags": {name: redact(values[-1]) for name, values in flags(pod).items()},
        "proxy_variables": [name for name in variables if re.fullmatch("(?i)https?_proxy", name)],
    }
