"""Installs or adopts Docker, merges our settings into daemon.json, and has the running daemon load them."""

from __future__ import annotations

import json
import os

from ..core import files, owned
from ..core.change import Change, Data, Problem, some
from ..core.consent import PENDING_EDITS, RUNTIME_RESTART
from ..core.logins import redact
from ..core.system import attempt, last_lines, output, run, version_of, wait_until
from ..core.undo import Order, Removal
from ..linux import containers, daemon, proxy, systemd
from . import docker_rehearsal, docker_rules, docker_settings, docker_types, pod_containers, runtime_unit
from .docker_settings import PROGRAMS, RELOADED, Difference
from .docker_types import Expected, Live, NextStart, StateAtReset
from .guards import device_guard

State = docker_types.State
Settings = docker_types.Settings

#: A change of any of these hides every image.
_STORE_KEYS = ("data-root", "storage-driver", "containerd-snapshotter")
#: The newest Docker API that kubelet 1.23 speaks.
DOCKERSHIM_API = (1, 41)


def _ask_docker() -> tuple[Live | None, str]:
    """Return what the running Docker reports, or else None and the reason."""
    done = attempt("docker", "info", "--format", "{{json .}}")
    info = json.loads(done.stdout) if done.returncode == 0 else {}
    if info.get("ServerVersion"):
        return docker_settings.loaded(info), ""
    return None, last_lines(done.stderr or " ".join(info.get("ServerErrors", [])))


def _live() -> Live | None:
    return _ask_docker()[0]


def _next_data_root(text: str | None, flags: dict[str, list[str]]) -> str | None:
    """Return the data root of the next start. Links are resolved, because Docker reports the resolved path."""
    try:
        document = docker_settings.parse("", text)
    except Problem:
        return None
    by_flag = docker_settings.flag_settings(flags).get("data-root", ["/var/lib/docker"])
    return os.path.realpath(document.get("data-root") or document.get("graph") or by_flag[-1])


def observe() -> State:
    service = systemd.unit("docker")
    command, environment = systemd.next_start(service)
    flags = systemd.flags(command)
    common = daemon.observe("docker", service, flags.get("config-file", ["/etc/docker/daemon.json"])[-1])
    next_start: NextStart = {
        **common,
        "version": daemon.version(daemon.program("dockerd", command), "docker|moby"),
        "flags": flags,
        "data_root": _next_data_root(common["text"], flags),
    }
    state: State = {
        **next_start,
        "live": None,
        "error": "",
        "containers": [],
        "minimum_api": "",
        "unit": runtime_unit.observe(service),
        **docker_rehearsal.observe(next_start, command, environment),
        "guard": device_guard.observe(),
    }
    if service["active"]:
        state["live"], state["error"] = _ask_docker()
    if state["live"]:
        state["live"]["data-root"] = os.path.realpath(state["live"]["data-root"])
        state["containers"] = containers.running()
        if state["version"] >= [29]:
            state["minimum_api"] = output("docker", "version", "--format", "{{.Server.MinAPIVersion}}").strip()
    return state


def _describe(differences: list[Difference]) -> list[str]:
    return [
        redact(f"{key}: {json.dumps(value)}" if is_gained else f"{key}: no longer {json.dumps(value)}")
        for key, value, is_gained in differences
    ]


def _expected(state: State, document: Data) -> Expected:
    """Return what Docker would report after a start from our new daemon.json."""
    expected = docker_settings.effective(document, state["flags"])
    on_disk = docker_settings.parse(state["path"], state["text"])
    # If we edit the data root, we are putting back the one that Docker runs with.
    edits_the_root = document.get("data-root") != on_disk.get("data-root")
    expected["data-root"] = None if edits_the_root else state["data_root"]
    return expected


def _refuse_moving_the_store(state: State, live: Live, pending: list[Difference]) -> None:
    running: Data = dict(live)
    for key, value, _is_gained in pending:
        if key in _STORE_KEYS:
            raise Problem(
                "docker-store-change-pending",
                f"Docker needs a restart, but that would load someone's edit of {key} and hide its images.",
                f"running with {running[key]}, next start with {value}",
                f"Undo that edit in {state['path']} or the unit, or finish the move and restart Docker yourself.",
            )


def _unseen_edits(state: State, document: Data, expected: Expected) -> list[str]:
    """Return notes on other people's edits that `docker info` can neither confirm nor rule out."""
    notes = []
    unreported = sorted(key for key in document if key not in expected and key != "exec-opts")
    if state["edited_by_others"] and unreported:
        notes.append(f"{state['path']} was edited after Docker started, perhaps in: {some(unreported)}")
    running, coming = systemd.flags(state["service"]["command"]), state["flags"]
    changed = sorted(flag for flag in {*running, *coming} if running.get(flag) != coming.get(flag))
    if changed:
        notes.append(f"The unit's flags differ from the running daemon's in: {some(changed)}")
    return notes


def _changes_cgroup_driver(live: Live) -> bool:
    return live["cgroup-driver"] != "systemd"


def _may_turn_on_live_restore(state: State, live: Live, document: Data) -> bool:
    """Tell whether we may turn live-restore on for the length of a restart.

    A swarm's node refuses it, and an operator who has set it either way has decided.
    """
    return not ("live-restore" in document or "live-restore" in state["flags"] or live.get("swarm"))


def _restart(state: State, live: Live, document: Data, expected: Expected, reasons: str) -> Change:
    """Plan a restart, in the way that hurts the running containers least."""
    change = Change("docker.service", f"Restart Docker to load {reasons}", step="restart")
    running, notes = state["containers"], []
    # Whether live-restore carries containers over a change of cgroup driver is not known.
    live_restore_helps = not _changes_cgroup_driver(live)
    has_live_restore = live["live-restore"] and expected["live-restore"]
    if running and not (live_restore_helps and has_live_restore):
        if live_restore_helps and _may_turn_on_live_restore(state, live, document):
            change.step = "restart live"
            change.consent = [RUNTIME_RESTART]
            notes.append("live-restore is on meanwhile. These keep running, unless Docker fails to come back:")
        else:
            change.consent = containers.consent_to_stop(running)
            change.stops_pods = any(container["pod"] for container in running)
        notes += containers.casualties(running)
    change.diff = "\n".join(notes + _unseen_edits(state, document, expected))
    return change


def _refuses_kubelet(state: State, want: Settings) -> bool:
    """Tell whether the running Docker's oldest API is too new for kubelet 1.23."""
    return bool(want.get("dockershim")) and version_of(state["minimum_api"]) > DOCKERSHIM_API


def _repaired_fault(state: State, live: Live, want: Settings, unloaded: list[Difference]) -> str:
    """Return the id of the fault that loading our settings repairs, if any."""
    fault = ""
    if _changes_cgroup_driver(live):
        fault = "cgroup-driver-mismatch"
    elif _refuses_kubelet(state, want):
        fault = "runtime-version-incompatible"
    if any(difference.key == "default-runtime" for difference in unloaded):
        return daemon.vendor_runtime(want).get("fault", fault)
    runs_unguarded = any(map(device_guard.is_unguarded, live.get(PROGRAMS, {}).values()))
    if not fault and runs_unguarded and device_guard.is_wanted(want):
        return device_guard.FAULT
    return fault


def _load(state: State, live: Live, want: Settings, document: Data) -> list[Change]:
    """Plan the reload or restart, if any, that makes the running daemon hold our settings."""
    expected = _expected(state, document)
    our_settings = [*docker_settings.wanted(state, want, document), *state["record"].get("owned", [])]
    differences = docker_settings.differences(expected, live)
    unloaded = [difference for difference in differences if docker_settings.is_ours(difference, our_settings)]
    # Other people's edits, which would be loaded along with ours.
    pending = [difference for difference in differences if difference not in unloaded]

    restart_reasons = ["its proxy settings"] if proxy.not_loaded(state["environment"]) else []
    if _refuses_kubelet(state, want):
        restart_reasons.append(f"an API older than {state['minimum_api']}, since kubelet 1.23 speaks 1.41")
    reasons = "; ".join(_describe(unloaded) + restart_reasons)
    if not reasons:
        return []

    if restart_reasons or any(difference.key not in RELOADED for difference in unloaded):
        _refuse_moving_the_store(state, live, pending)
        change = _restart(state, live, document, expected, reasons)
    else:
        change = Change("docker.service", f"Reload Docker to load {reasons}", step="reload")
        pending = [difference for difference in pending if difference.key in RELOADED]
    if pending:
        change.consent.append(PENDING_EDITS)
        note = f"Other people's edits that would take effect: {'; '.join(_describe(pending))}"
        change.diff = f"{change.diff}\n{note}" if change.diff else note
    change.fault = _repaired_fault(state, live, want, unloaded)
    return [change]


def _refuse_a_newer_api(state: State, document: Data) -> None:
    """Raise if the operator's own minimum API, which overrides ours, shuts kubelet 1.23 out."""
    in_file = document.get("min-api-version") if state["version"] >= [29] else ""
    minimum = in_file or state["unit"]["their_minimum_api"]
    if version_of(minimum) > DOCKERSHIM_API:
        place = f"min-api-version in {state['path']}" if in_file else f"{runtime_unit.API_VARIABLE} in Docker's unit"
        message = f"With {place}, Docker refuses clients older than API {minimum}. kubelet 1.23 speaks 1.41."
        raise Problem("runtime-version-incompatible", message, fix="Take that setting out.")


def diff(state: State, want: Settings) -> list[Change]:
    document, edits, _record = docker_settings.merge(state, want)
    docker_rules.check(state, want, document)
    # Any edit of ours writes the file without the mark.
    keeps_byte_order_mark = (state["text"] or "").startswith(docker_settings.BYTE_ORDER_MARK) and not edits
    if keeps_byte_order_mark and state["version"] < [23]:
        raise docker_settings.invalid(state["path"], "line 1: this Docker takes no byte order mark")
    if want.get("dockershim"):
        _refuse_a_newer_api(state, document)
    changes = device_guard.diff(state, device_guard.named_in(_render(document)))
    changes += [edit.change(state["path"]) for edit in edits]
    changes += runtime_unit.diff(state["unit"], want)
    changes += daemon.bring_up(state, want)
    if not state["service"]["active"]:
        return changes
    if not state["live"]:
        raise systemd.unresponsive("docker", state["error"])
    return changes + _load(state, state["live"], want, document)


def _render(document: Data) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _validate(state: State, document: Data) -> None:
    """Raise if Docker's own validator, which came with 23, rejects the new daemon.json."""
    command, _environment = systemd.next_start(state["service"])
    rejection = docker_rehearsal.rejection(command, document) if state["version"] >= [23] else ""
    if rejection:
        raise docker_settings.invalid(state["path"], rejection)


def _reload(state: State, live: Live | None, document: Data, text: str | None) -> None:
    """Have Docker read daemon.json again, and wait until it reports the new settings.

    A reload ignores a key that is gone, so for its duration the file spells out the value that resets it.
    """
    if live is None:
        raise systemd.unresponsive("docker", _ask_docker()[1])
    expected = docker_settings.effective(document, state["flags"])
    resets = docker_settings.resets(document, state["flags"], live)
    passing_text = _render({**document, **resets}) if resets else text

    def has_reloaded() -> bool:
        now = _live()
        if now is None:
            return False
        return all(difference.key not in RELOADED for difference in docker_settings.differences(expected, now))

    with files.replacing({state["path"]: (text, passing_text)}):
        run("systemctl", "kill", "--kill-who=main", "--signal=HUP", "docker")
        if not wait_until(has_reloaded, 30):
            fix = "Correct what the evidence names, then run the same command again."
            raise Problem("service-failed", "Docker rejected the reload.", systemd.complaint("docker"), fix)
    if resets:
        files.write(state["path"], text, passing_text)


def _restart_live(state: State, document: Data, text: str | None) -> None:
    """Restart Docker with live-restore on for that time. Containers run on if it is on as Docker stops and starts."""
    passing = {**document, "live-restore": True}
    passing_text = _render(passing)
    with files.replacing({state["path"]: (text, passing_text)}):
        _reload(state, state["live"], passing, passing_text)
        systemd.restart("docker", _live)
    files.write(state["path"], text, passing_text)
    _reload(state, _live(), document, text)


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    document, edits, record = docker_settings.merge(state, want)
    text = _render(document) if edits else state["text"]
    steps = [change.step for change in changes]
    restarts = "restart" in steps or "restart live" in steps
    device_guard.apply(changes)
    if restarts or edits:
        _validate(state, document)
    announced = list(record)
    if "restart live" in steps:
        # Recorded as ours and not wanted, live-restore is taken off by the next run if this one is cut short.
        announced.append({"path": ["live-restore"], "value": True, "depth": 0})
    daemon.announce(state, owned.union(state["record"].get("owned", []), announced), text)
    stopping = state["containers"] if restarts else []
    texts = {state["path"]: (state["text"], text), **runtime_unit.texts(state["unit"], want)}
    with containers.restarting(stopping), daemon.rolling_back(state, texts):
        if "install" in steps:
            daemon.install("docker", want, _live)
        if "enable" in steps:
            systemd.enable("docker")
        if "restart" in steps:
            systemd.restart("docker", _live)
        if "restart live" in steps:
            _restart_live(state, document, text)
        if "reload" in steps:
            _reload(state, state["live"], document, text)
    runtime_unit.take_effect("docker", state["unit"], want)
    has_unloaded_edits = state["edited_by_others"] and not restarts
    files.save_record("docker", {"owned": record, "written": "" if has_unloaded_edits else daemon.checksum(text)})


def _with_runtimes_in_use(state: State) -> StateAtReset:
    """Add the runtimes that other people's containers need. A Docker that does not answer may need any of them."""
    if not state["live"]:
        defined = docker_settings.parse(state["path"], state["text"]).get("runtimes") or {}
        return {**state, "in_use": list(defined)}
    ids = sorted(set(containers.listed("--all")) - set(pod_containers.in_docker()))
    return {**state, "in_use": [container["HostConfig"]["Runtime"] for container in containers.inspect(ids)]}


def removal(state: State) -> list[Change]:
    """Return the changes that take our settings out of daemon.json."""
    _document, edits, _record = docker_settings.taken_off(_with_runtimes_in_use(state))
    return [edit.change(state["path"]) for edit in edits]


def take_off(state: State) -> None:
    """Take our settings out of daemon.json.

    Docker is reloaded and never restarted, so its cgroup driver and its proxy change at its next start.
    """
    document, edits, record = docker_settings.taken_off(_with_runtimes_in_use(state))
    text = _render(document) if document else None
    with files.replacing({state["path"]: (state["text"], text)}):
        if state["live"] and any(edit.path[0] in RELOADED for edit in edits):
            _reload(state, state["live"], document, text)
    written = "" if state["edited_by_others"] else daemon.checksum(text)
    files.save_record("docker", {"owned": record, "written": written})


def observe_if_changed_by_us() -> State | None:
    return observe() if files.load_record("docker").get("owned") else None


def undo(order: Order) -> list[Removal]:
    state = observe_if_changed_by_us()
    return [Removal(removal(state), lambda: take_off(observe()))] if state else []
