"""Edits the API server's static pod. Its lines and comments stay, unless its layout is too unusual for that."""

from __future__ import annotations

import re
from typing import Mapping

from ..core import yaml_text
from ..core.change import Data
from ..kube import static_pods

PROGRAM = "kube-apiserver"


def _verified(edited: str, pod: Data) -> str:
    return edited if yaml_text.mapping(edited) == pod else yaml_text.dump(pod)


def with_added_flags(text: str, flags: Mapping[str, str]) -> str:
    """Put flags before the others, for those that add up or that the pod lacks."""
    pod = yaml_text.mapping(text)
    for flag, value in flags.items():
        word = yaml_text.Plain(f"--{flag}={value}")
        static_pods.container(pod)["command"].insert(1, word)
        text = re.sub(rf"""(?m)^( *- +)["']?{PROGRAM}["']?[ \t]*(?:#.*)?$""", rf"\g<0>\n\g<1>{word}", text)
    return _verified(text, pod)


def with_replaced(text: str, old: str, new: str) -> str:
    """Replace a path wherever the command line has it."""
    pod = yaml_text.mapping(text)
    own = static_pods.container(pod)
    for key in (key for key in ("command", "args") if own.get(key)):
        own[key] = [type(word)(word.replace(old, new)) for word in own[key]]
    return _verified(text.replace(old, new), pod)


def _with_first_item(text: str, key: str, item: Data) -> str:
    def inserted(found: re.Match[str]) -> str:
        return found.group(1) + re.sub(r"(?m)^(?=.)", found.group(2), yaml_text.dump([item])) + found.group(2)

    return re.sub(rf"(?m)^( *{key}:\n)( *)(?=- )", inserted, text, count=1)


def with_volume(text: str, volume: Data) -> str:
    """Mount a folder of the host, given as in kubeadm's `extraVolumes`, unless something is mounted there."""
    pod = yaml_text.mapping(text)
    own = static_pods.container(pod)
    if volume["mountPath"] in yaml_text.find(own.get("volumeMounts"), "mountPath"):
        return text
    mount = {"mountPath": volume["mountPath"], "name": volume["name"]}
    source = {"hostPath": {"path": volume["hostPath"], "type": volume["pathType"]}, "name": volume["name"]}
    for holder, key, item in ((own, "volumeMounts", mount), (pod["spec"], "volumes", source)):
        holder[key] = [item, *(holder.get(key) or [])]
        text = _with_first_item(text, key, item)
    return _verified(text, pod)
