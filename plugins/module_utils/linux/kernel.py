"""Looks at what the running kernel offers: build options, cgroup controllers, and modules."""

from __future__ import annotations

import gzip
import os
import re

from ..core import files
from ..core.typed import TypedDict
from . import mounts, unit_files

#: Where kubeadm looks for the build options, in its order.
_CONFIGS = (
    "/proc/config.gz",
    "/boot/config-{}",
    "/usr/src/linux-{}/.config",
    "/usr/src/linux/.config",
    "/usr/lib/modules/{}/config",
    "/usr/lib/ostree-boot/config-{}",
    "/usr/lib/kernel/config-{}",
    "/usr/src/linux-headers-{}/.config",
    "/lib/modules/{}/build/.config",
)
#: Of files with one name, only that in the first folder is read.
_MODPROBE_FOLDERS = ("/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib")


class BuildOptions(TypedDict):
    #: The file that lists them. Empty when it is nowhere to be found.
    path: str
    #: Those of the options asked about that are built in, or built as modules.
    on: list[str]


class Ban(TypedDict):
    """A line that forbids loading a module."""

    name: str
    #: It stops the loading at boot and on demand, but not `modprobe NAME`.
    soft: bool
    #: Where the line is, and its text.
    place: str


class Module(TypedDict):
    #: It is loaded or built in.
    present: bool
    #: Its file is there, and so are those of the modules that it needs.
    on_disk: bool
    bans: list[Ban]


class State(TypedDict):
    options: BuildOptions
    #: The cgroup controllers that can be used.
    controllers: list[str]
    #: The words of the kernel's command line that turn controllers off.
    disabled_controllers: list[str]
    #: The kernel was built to load modules.
    modular: bool
    #: The modules of the running kernel are installed.
    has_modules: bool
    #: The sysctl kernel.modules_disabled is set.
    loading_disabled: bool
    modules: dict[str, Module]


def _options(root: str, release: str, names: list[str]) -> BuildOptions:
    """Find out which of some build options are on."""
    path = next(filter(os.path.isfile, (root + pattern.format(release) for pattern in _CONFIGS)), "")
    if path.endswith(".gz"):
        with gzip.open(path, "rt", errors="replace") as stream:
            text = stream.read()
    else:
        text = (files.read(path) or "") if path else ""
    return {"path": path, "on": [name for name in names if any(f"\nCONFIG_{name}={on}" in text for on in "ym")]}


def _controllers(root: str) -> list[str]:
    """List the cgroup controllers.

    On cgroup v2 the devices controller is always there, and the freezer shows only below the top.
    """
    unified = files.read(f"{root}/sys/fs/cgroup/cgroup.controllers")
    if unified is None:
        table = mounts.parse_mountinfo(files.read(f"{root}/proc/1/mountinfo") or "")
        return sorted({option for mount in table if mount["type"] == "cgroup" for option in mount["super_options"]})
    scope = f"{root}/sys/fs/cgroup/init.scope"
    freezes = os.path.exists(f"{scope}/cgroup.freeze") or not os.path.isdir(scope)
    return [*unified.split(), "devices", *(["freezer"] if freezes else [])]


def _name(path: str) -> str:
    """Return a module's name as the kernel spells it, from its file's path or from any spelling."""
    return os.path.basename(path).partition(".ko")[0].replace("-", "_")


def _bans(root: str, command_line: str) -> list[Ban]:
    """List what forbids modules, in modprobe.d and on the kernel's command line."""
    folders = [f"{root}{folder}/modprobe.d" for folder in reversed(_MODPROBE_FOLDERS)]
    bans: list[Ban] = []
    for path in unit_files.drop_ins(folders):
        for number, line in enumerate((files.peek(path) or "").split("\n"), 1):
            verb, name, *command = [*line.split(), "", ""]
            # A command that goes on to load the module is no ban.
            if verb == "blacklist" or (verb == "install" and not re.search("modprobe|insmod", " ".join(command))):
                place = f"{path} line {number}: {line.strip()}"
                bans.append({"name": _name(name), "soft": verb == "blacklist", "place": place})
    for key, names in re.findall(r"(?<!\S)(modprobe\.blacklist|module_blacklist)=(\S+)", command_line):
        place = f"the kernel's command line: {key}={names}"
        bans += [{"name": _name(name), "soft": key != "module_blacklist", "place": place} for name in names.split(",")]
    return bans


def _file_lists(folder: str, names: list[str]) -> dict[str, list[str]]:
    """Return the path of each module's file, followed by those of the modules that it needs."""
    text = "\n" + (files.read(f"{folder}/modules.dep") or "")
    lists = {}
    for name in names:
        start = text.find(f"/{name}.ko")
        while start >= 0 and name not in lists:
            line = text[text.rfind("\n", 0, start) + 1 :].partition("\n")[0]
            if _name(line.partition(":")[0]) == name:
                lists[name] = [os.path.join(folder, path) for path in line.replace(":", " ").split()]
            start = text.find(f"/{name}.ko", start + 1)
    return lists


def _modules(root: str, release: str, names: list[str], command_line: str) -> dict[str, Module]:
    folder = f"{root}/lib/modules/{release}"
    bans = _bans(root, command_line)
    built_in = set(map(_name, (files.read(f"{folder}/modules.builtin") or "").split()))
    loaded = {line.partition(" ")[0] for line in (files.read(f"{root}/proc/modules") or "").splitlines()}
    file_lists = _file_lists(folder, names)
    modules: dict[str, Module] = {}
    for name in names:
        paths = file_lists.get(name, [])
        to_load = {name, *map(_name, paths)} - built_in
        modules[name] = {
            "present": name in built_in or name in loaded or os.path.isdir(f"{root}/sys/module/{name}"),
            "on_disk": name in built_in or (bool(paths) and all(map(os.path.exists, paths))),
            # A soft ban does not stop a module that is loaded because another needs it.
            "bans": [ban for ban in bans if ban["name"] in to_load and (ban["name"] == name or not ban["soft"])],
        }
    return modules


def has_module(name: str) -> bool:
    """Tell whether a module is loaded or built in, so that using it loads nothing."""
    listed = files.read("/proc/modules") or ""
    built_in = files.peek(f"/lib/modules/{os.uname().release}/modules.builtin") or ""
    return f"\n{name} " in f"\n{listed}" or f"/{name}.ko" in built_in


def observe(options: list[str], modules: list[str], root: str = "") -> State:
    """Look at these build options and modules. `root` is put before every path."""
    release, command_line = os.uname().release, files.read(f"{root}/proc/cmdline") or ""
    return {
        "options": _options(root, release, options),
        "controllers": _controllers(root),
        "disabled_controllers": re.findall(r"cgroup_(?:disable|no_v1)=\S+", command_line),
        "modular": os.path.exists(f"{root}/proc/modules"),
        "has_modules": os.path.exists(f"{root}/lib/modules/{release}/modules.dep"),
        "loading_disabled": (files.read(f"{root}/proc/sys/kernel/modules_disabled") or "").strip() == "1",
        "modules": _modules(root, release, modules, command_line),
    }
