"""Edits the API server's static pod. Its lines and comments stay, unless its layout is too unusual for that.

Each function makes its edit twice, in the text and in the parsed pod, and keeps the text only if the two agree.
"""

from __future__ import annotations

import re
from typing import Mapping

from ..core import yaml_text
from ..core.change import Data
from ..core.typed import TypedDict
from ..kube import static_pods

PROGRAM = "kube-apiserver"
_PROGRAMS_LINE = re.compile(rf"""(?m)^( *- +)["']?{PROGRAM}["']?[ \t]*(?:#.*)?$""")


class Volume(TypedDict):
    """Describes a folder of the host, as kubeadm's `extraVolumes` does."""

    name: str
    hostPath: str
    mountPath: str
    pathType: str


def _verified(edited: str, pod: Data) -> str:
    """Return the edited text if it says the same as `pod`, and otherwise `pod` written out anew."""
    return edited if yaml_text.mapping(edited) == pod else yaml_text.dump(pod)


def with_added_flags(text: str, flags: Mapping[str, str]) -> str:
    """Put flags before the others. This suits flags whose values add up, and flags that the pod lacks."""
    pod = yaml_text.mapping(text)
    for flag, value in flags.items():
        word = yaml_text.Plain(f"--{flag}={value}")
        static_pods.container(pod)["command"].insert(1, word)
        text = _PROGRAMS_LINE.sub(rf"\g<0>\n\g<1>{word}", text)
    return _verified(text, pod)


def with_replaced(text: str, old: str, new: str) -> str:
    """Replace a path wherever the command line has it."""
    pod = yaml_text.mapping(text)
    container = static_pods.container(pod)
    for key in ("command", "args"):
        if container.get(key):
            # A word's type says whether it was written in quotes.
            container[key] = [type(word)(word.replace(old, new)) for word in container[key]]
    return _verified(text.replace(old, new), pod)


def _with_first_item(text: str, key: str, item: Data) -> str:
    """Insert an item at the head of the first list under `key`, indented as the other items are."""

    def inserted(match: re.Match[str]) -> str:
        heading, indent = match.groups()
        return heading + re.sub(r"(?m)^(?=.)", indent, yaml_text.dump([item])) + indent

    return re.sub(rf"(?m)^( *{key}:\n)( *)(?=- )", inserted, text, count=1)


def with_volume(text: str, volume: Volume) -> str:
    """Mount a folder of the host, unless something is mounted at that path already."""
    pod = yaml_text.mapping(text)
    container = static_pods.container(pod)
    if volume["mountPath"] in yaml_text.find(container.get("volumeMounts"), "mountPath"):
        return text
    mount: Data = {"mountPath": volume["mountPath"], "name": volume["name"]}
    source: Data = {"hostPath": {"path": volume["hostPath"], "type": volume["pathType"]}, "name": volume["name"]}
    for holder, key, item in ((container, "volumeMounts", mount), (pod["spec"], "volumes", source)):
        holder[key] = [item, *(holder.get(key) or [])]
        text = _with_first_item(text, key, item)
    return _verified(text, pod)
