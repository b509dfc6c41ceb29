"""containerd: installed or adopted, with our settings merged in and loaded.

A node's Python has no TOML library, so the controller works out the new files (`plugin_utils/containerd_toml.py`)
and hands them over as `want["edit"]`.
"""

from __future__ import annotations

import glob
import re
import tempfile
import time
from functools import partial

from ..core import files, owned
from ..core.change import Change, Data, Problem
from ..core.consent import PENDING_EDITS
from ..core.scrub import scrub
from ..core.system import wait_until, which
from ..core.undo import Order, Removal
from ..linux import containers, daemon, package_manager, proxy, systemd
from . import containerd_rehearsal, cri, runtime_programs, runtime_unit
from .containerd_types import Settings as Settings
from .containerd_types import State as State
from .guards import device_guard

HOSTS_FOLDER = "/etc/containerd/certs.d"
#: By its program, since older Ascend installers put theirs under the name runc.
DEFAULT_RUNTIME = "default runtime"
#: The vendors' runtimes, by whether the device guard is in front of them. Each is left out where there is none.
GUARDED, UNGUARDED = "guarded runtimes", "device guard"
OLD_TABLE = "default_runtime table"
_PACKAGES = ["containerd", "containerd.io"]
_CRI_PLUGINS = ("io.containerd.cri.v1.images", "io.containerd.cri.v1.runtime", "io.containerd.grpc.v1.cri")
_START_SECONDS = 20
_SNAPSHOTTER = "io.containerd.snapshotter.v1."


def loaded(config: Data) -> Data:
    """The CRI plugin's own report of the settings that we manage. None: this version does not report it."""
    runtimes = config["containerd"]["runtimes"]
    registry, default = config.get("registry"), config["containerd"].get("defaultRuntimeName") or "runc"
    programs = {name: (runtime.get("options") or {}).get("BinaryName") or "runc" for name, runtime in runtimes.items()}
    vendors = {
        GUARDED: sorted(name for name in programs if device_guard.is_wrapper(programs[name])),
        UNGUARDED: sorted(name for name in programs if device_guard.is_unguarded(programs[name])),
    }
    return {
        DEFAULT_RUNTIME: programs.get(default, "runc"),
        **{key: names for key, names in vendors.items() if names},
        OLD_TABLE: bool((config["containerd"].get("defaultRuntime") or {}).get("runtimeType")),
        "pause image": config.get("sandboxImage") or None,
        "systemd cgroups": sorted(name for name in runtimes if (runtimes[name]["options"] or {}).get("SystemdCgroup")),
        "runtimes": sorted(runtimes),
        "CNI folder": (config["cni"].get("binDirs") or [config["cni"]["binDir"]])[0],
        "registry folder": registry and registry["configPath"],
        "mirrors": registry and {host: mirror["endpoint"] for host, mirror in (registry["mirrors"] or {}).items()},
        "root": config.get("containerdRootDir"),
    }


def cri_failure(plugins: dict[str, str]) -> str:
    """containerd's own reason why its CRI plugin did not load. Empty for one that is only turned off."""
    # From 2.0 it is in three parts, and the last fails for want of any other.
    reasons = [plugins[name] for name in _CRI_PLUGINS if plugins.get(name)]
    return next((scrub(one) for one in reasons if not re.search("no plugins registered|plugin: not found", one)), "")


def _program(command: list[str]) -> str:
    return which(daemon.program("containerd", command)) or "containerd"


def _running_config(service: Data) -> Data | None:
    """That of the CRI plugin. A daemon that has only just started gets time to open its socket."""
    if not service["active"]:
        return None
    wait_until(cri.plugins, service["started"] + _START_SECONDS - time.time())
    return cri.config()


def observe() -> Data:
    service = systemd.unit("containerd")
    command, environment = systemd.next_start(service)
    flags, program = systemd.flags(command), _program(command)
    path = (flags.get("config") or flags.get("c") or ["/etc/containerd/config.toml"])[-1]
    state = daemon.observe("containerd", service, path)
    named = re.findall(r"""^\s*config_path\s*=\s*["'](/[^"':]+)""", state["text"] or "", re.M)
    hosts = [path for folder in {HOSTS_FOLDER, *named} for path in glob.glob(f"{folder}/*/hosts.toml")]
    config = _running_config(service)
    docker = "docker.service" in service["dependents"] and systemd.unit("docker")["active"]
    plugins = cri.plugins() if service["active"] else {}
    imports = containerd_rehearsal.imports(path, state["text"])
    configs = {path, *(one["path"] for one in imports)}
    state.update(
        version=daemon.version(program, "containerd"),
        # Those of a wrapper are not containerd's.
        flags=flags if command[:1] == [program] else {},
        root_flag=flags.get("root", [None])[-1],
        packaged=state["text"] is not None and package_manager.current().as_packaged(path, state["text"], _PACKAGES),
        hosts={path: files.read(path) for path in {*hosts, *state["record"].get("owned", {})} - configs},
        live=config and loaded(config),
        pods=cri.running_containers() if config else [],
        imports=imports,
        cri_imports=sorted(one["path"] for one in imports if _CRI_PLUGINS[-1] in (one["text"] or "")),
        cri_failure="" if config else cri_failure(plugins),
        snapshotters={name[len(_SNAPSHOTTER) :]: plugins[name] for name in plugins if name.startswith(_SNAPSHOTTER)},
        programs=runtime_programs.observe(program, environment),
        unit=runtime_unit.observe(service),
        guard=device_guard.observe(),
        # systemd restarts Docker along with containerd when its unit requires it.
        docker_containers=containers.running() if docker else [],
    )
    return {**state, **containerd_rehearsal.observe(state, program, environment)}


def _edit(want: Data) -> Data:
    edit: Data = want["edit"]
    if "problem" in edit:
        raise Problem(**edit["problem"])
    return edit


def observed_texts(state: Data) -> dict[str, str | None]:
    """Every file that an edit may change."""
    return {**state["hosts"], **{one["path"]: one["text"] for one in state["imports"]}, state["path"]: state["text"]}


def _texts(state: Data, edit: Data) -> dict[str, tuple[str | None, str | None]]:
    """(observed, new) for each file that the edit changes and that does not hold its new text yet."""
    observed = observed_texts(state)
    due = {path: file for path, file in edit["files"].items() if observed.get(path) != file["text"]}
    for path, file in due.items():
        if daemon.checksum(observed.get(path)) != file["base"]:
            raise files.changed_meanwhile(path)
    return {path: (observed.get(path), file["text"]) for path, file in due.items()}


def _restart(state: Data, want: Data, expected: Data, rewritten: bool) -> list[Change]:
    live = dict(state["live"] or {})
    if live:
        # An imported file may add runtimes of its own, and one that is not loaded yet has no containers to hurt.
        known = live.pop("runtimes", expected["systemd cgroups"])
        live["systemd cgroups"] = [
            name for name in expected["systemd cgroups"] if name in live["systemd cgroups"] or name not in known
        ]
    stale = [key for key, value in expected.items() if live.get(key) not in (None, value) and key != "root"]
    reasons = [f"its {key}" for key in stale] if live else ["its CRI plugin"]
    unreported = live and any(live.get(key) is None for key in expected)
    if unreported and not reasons and (rewritten or (state["newer_than_daemon"] and not state["edited_by_others"])):
        reasons.append(state["path"])
    if proxy.not_loaded(state["environment"]):
        reasons.append("its proxy settings")
    if not reasons:
        return []
    is_as_it_failed = not (rewritten or state["newer_than_daemon"] or state["imports"])
    if is_as_it_failed and re.match("invalid (plugin|cri image) config", state["cri_failure"]):
        message = f"containerd's CRI plugin refuses {state['path']}: {state['cri_failure']}."
        raise Problem("containerd-config-invalid", message, fix="Correct the file by hand.")
    only_gains_the_guard = device_guard.wrapper_of(live.get(DEFAULT_RUNTIME) or "runc") == expected.get(DEFAULT_RUNTIME)
    # The guard goes into imported files too.
    beyond_the_guard = set(stale) - {UNGUARDED, *([DEFAULT_RUNTIME] if only_gains_the_guard else [])}
    if beyond_the_guard and state["version"] < [2] and state.get("cri_imports"):
        raise Problem(
            "containerd-import-overrides",
            "containerd 1.x lets an imported file replace all CRI settings, so ours would not load.",
            ", ".join(state["cri_imports"]),
            f"Move those files' settings into {state['path']}, and stop importing them.",
        )
    if live.get("root") not in (None, expected["root"]):
        raise Problem(
            "containerd-store-change-pending",
            "containerd needs a restart, but that would load someone's edit of its root and hide its images.",
            f"running with {live['root']}, next start with {expected['root']}",
            f"Undo that edit in {state['path']}, or finish the move and restart containerd yourself.",
        )

    # Containers outlive a restart of containerd, but not a change of cgroup driver.
    new_driver = "systemd cgroups" in stale or OLD_TABLE in stale
    pods = [{"name": name, "pod": True} for name in state["pods"]] if new_driver else []
    notes = containers.casualties(state["docker_containers"] + pods)
    consent = containers.consent_to_stop(state["docker_containers"] + pods)
    if state["edited_by_others"] and not state["packaged"] and state["pods"]:
        consent.append(PENDING_EDITS)
        notes.append(f"{state['path']} was edited after containerd started, and those edits would take effect")
    fault = "cgroup-driver-mismatch" if new_driver else "" if live or state["cri_failure"] else "cri-plugin-disabled"
    if DEFAULT_RUNTIME in beyond_the_guard:
        fault = daemon.vendor_runtime(want).get("fault", fault)
    elif UNGUARDED in stale:
        fault = fault or device_guard.FAULT
    summary = f"Restart containerd to load {', '.join(reasons)}"
    stops_pods = any(one["pod"] for one in state["docker_containers"] + pods)
    return [Change("containerd.service", summary, "\n".join(notes), consent, fault, "restart", stops_pods)]


def diff(state: Data, want: Data) -> list[Change]:
    edit = _edit(want)
    texts = _texts(state, edit)
    settings = {**observed_texts(state), **{path: text for path, (_, text) in texts.items()}}
    changes = device_guard.diff(state, device_guard.named_in(*settings.values()))
    changes += [Change(**change) for path in texts for change in edit["files"][path]["changes"]]
    changes += runtime_unit.diff(state["unit"], want) + daemon.bring_up(state, want)
    if state["service"]["active"]:
        changes += _restart(state, want, edit["expected"], state["path"] in texts)
    return changes


def _validate(state: Data, text: str) -> None:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir="/run") as draft:
        # Relative imports would not be found from here.
        draft.write(containerd_rehearsal.IMPORTS.sub("", text))
        draft.flush()
        rejection = containerd_rehearsal.rejection(_program(systemd.next_start(state["service"])[0]), draft.name)
    if rejection:
        message = f"containerd rejects {state['path']}, so it was left as it is."
        raise Problem("containerd-config-invalid", message, rejection, "Correct the file by hand.")


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    edit, steps = _edit(want), [change.step for change in changes]
    texts, earlier = _texts(state, edit), state["record"].get("owned", {})
    text = texts.get(state["path"], (None, state["text"]))[1]
    if state["version"] and (state["path"] in texts or "restart" in steps):
        _validate(state, text or "")
    both = {
        path: owned.union(earlier.get(path, []), edit["owned"].get(path, [])) for path in {*earlier, *edit["owned"]}
    }
    device_guard.apply(changes)
    daemon.announce(state, both, text)
    stopping = state["docker_containers"] if "restart" in steps else []
    with containers.restarting(stopping), daemon.rolling_back(
        state, {**texts, **runtime_unit.texts(state["unit"], want)}
    ):
        if "install" in steps:
            daemon.install("containerd", want, cri.is_ready)
        if "enable" in steps:
            systemd.enable("containerd")
        if "restart" in steps:
            systemd.restart("containerd", cri.is_ready)
    runtime_unit.take_effect("containerd", state["unit"], want)
    unloaded = state["edited_by_others"] and "restart" not in steps
    files.save_record("containerd", {"owned": edit["owned"], "written": "" if unloaded else daemon.checksum(text)})


def removal(state: Data, want: Data) -> list[Change]:
    edit = _edit(want)
    return [Change(**change) for path in _texts(state, edit) for change in edit["files"][path]["changes"]]


def take_off(state: Data, want: Data) -> None:
    """Docker may depend on it, so it is not restarted. The files count from its next start."""
    edit = _edit(want)
    for path, (observed, text) in _texts(state, edit).items():
        files.write(path, text, observed)
    files.save_record("containerd", {"owned": edit["owned"], "written": daemon.checksum(files.read(state["path"]))})


def undo(order: Order) -> list[Removal]:
    """The order also holds `edit`, the files as they are without our settings."""
    state, want = observe(), dict(order)
    return [Removal(removal(state, want), partial(take_off, state, want))]
