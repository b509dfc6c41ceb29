"""A stand-in for crictl, written from cri-tools' `cmd/crictl`. It makes its calls to the stand-in for containerd."""

import json
import re

from provision.cluster.plugins.module_utils.runtime import cri
from tests.command.standins import containerd, not_simulated
from tests.command.standins.programs import Exit, program

#: A test may put another in `node.loaded["crictl"]`.
VERSION = "v1.34.0"
_DURATION = r"(\d+(ms|s|m|h))+"
_BOOLEAN = "|true|false"
#: The flags that may stand before the command and after each, with a pattern for the value.
_GLOBAL_FLAGS = {
    "runtime-endpoint": ".*",
    "image-endpoint": ".*",
    "timeout": _DURATION,
    "debug": _BOOLEAN,
    "version": "",
}
_COMMAND_FLAGS = {
    "pull": {"creds": ".*", "auth": ".*"},
    "rmi": {},
    "stop": {"timeout": r"\d+"},
    "stopp": {},
    "rmp": {"force": _BOOLEAN},
}


def _fatal(message):
    return Exit(f'time="2026-01-01T00:00:00Z" level=fatal msg={json.dumps(message)}')


def _leading_flags(words, known):
    """Split off the flags. As in Go, they end at the first word that is none."""
    flags = {}
    while words and words[0].startswith("-"):
        name, _, value = words[0].lstrip("-").partition("=")
        if name not in known:
            raise _fatal(f"flag provided but not defined: -{name}")
        if not re.fullmatch(known[name], value):
            raise _fatal(f'invalid value "{value}" for flag -{name}: parse error')
        flags[name], words = value, words[1:]
    return flags, words


def _call(node, method, what):
    try:
        containerd.strike_faults(node, method)
    except Exit as error:
        raise _fatal(f"{what}: rpc error: code = Unknown desc = {error}") from error
    except TimeoutError as error:
        raise _fatal(f"{what}: rpc error: code = DeadlineExceeded desc = context deadline exceeded") from error


def _connect(node, endpoint):
    if endpoint is None:
        not_simulated("crictl's search for a runtime, in /etc/crictl.yaml and among its default endpoints")
    if endpoint != f"unix://{cri.SOCKET}" or not node.runs("containerd"):
        raise _fatal(f'validate service connection: endpoint "{endpoint}": rpc error: code = Unavailable')


def _on_image(node, command, image):
    images = node.images["containerd"]
    if command == "pull":
        _call(node, "PullImage", "pulling image")
        images.append(image)
        return f"Image is up to date for id:{image}\n"
    name = image.removeprefix("id:")
    if name not in images:
        raise _fatal(f"no such image {image}")
    _call(node, "RemoveImage", f'error of removing image "{image}"')
    images.remove(name)
    return f"Deleted: {name}\n"


def _on_pod(node, command, id, flags):
    """Each pod has one container, which shares its id."""
    if id not in node.containers and f"{containerd.BUNDLES}/{id}" not in node.disk:
        raise _fatal(f'rpc error: code = NotFound desc = an error occurred when try to find "{id}": not found')
    if command == "stop":
        _call(node, "StopContainer", f'stopping the container "{id}"')
        containerd.stop(node, id)
        return f"{id}\n"
    if command == "rmp" and node.containers[id]["running"] and "force" not in flags:
        raise _fatal(f'pod sandbox "{id}" is running, please stop it first')
    _call(node, "StopPodSandbox", f'stopping the pod sandbox "{id}"')
    containerd.stop(node, id)
    if command == "stopp":
        return f"Stopped sandbox {id}\n"
    _call(node, "RemovePodSandbox", f'removing the pod sandbox "{id}"')
    del node.containers[id]
    return f"Removed sandbox {id}\n"


@program("crictl")
def _crictl(node, arguments, stdin):
    global_flags, words = _leading_flags(arguments, _GLOBAL_FLAGS)
    if "version" in global_flags:
        return f"crictl version {node.loaded.get('crictl', VERSION)}\n"
    command, *words = words
    if command not in _COMMAND_FLAGS:
        not_simulated(f"crictl {command}")
    flags, subjects = _leading_flags(words, _COMMAND_FLAGS[command])
    if "creds" in flags or "auth" in flags:
        not_simulated("a login on crictl's command line, which every user can read")
    if len(subjects) != 1:
        not_simulated(f"crictl {command} with {len(subjects)} arguments")
    if command in ("pull", "rmi"):
        _connect(node, global_flags.get("image-endpoint"))
        return _on_image(node, command, subjects[0])
    _connect(node, global_flags.get("runtime-endpoint"))
    return _on_pod(node, command, subjects[0], flags)
