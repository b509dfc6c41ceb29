"""Docker: installed or adopted, with our settings merged in and loaded."""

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
from . import docker_rehearsal, docker_rules, pod_containers, runtime_unit
from . import docker_settings as settings
from .docker_types import Settings as Settings
from .docker_types import State as State
from .guards import device_guard

_STORE_KEYS = ("data-root", "storage-driver", "containerd-snapshotter")
#: The newest Docker API that kubelet 1.23 speaks.
DOCKERSHIM_API = (1, 41)


def _info() -> tuple[Data | None, str]:
    done = attempt("docker", "info", "--format", "{{json .}}")
    info = json.loads(done.stdout) if done.returncode == 0 else {}
    if info.get("ServerVersion"):
        return settings.loaded(info), ""
    return None, last_lines(done.stderr or " ".join(info.get("ServerErrors", [])))


def _next_data_root(text: str | None, flags: dict[str, list[str]]) -> str | None:
    """Links are resolved here, because Docker reports the resolved path."""
    try:
        document = settings.parse("", text)
    except Problem:
        return None
    by_flag = settings.flag_settings(flags).get("data-root", ["/var/lib/docker"])
    return os.path.realpath(document.get("data-root") or document.get("graph") or by_flag[-1])


def observe() -> Data:
    service = systemd.unit("docker")
    command, environment = systemd.next_start(service)
    flags = systemd.flags(command)
    state = daemon.observe("docker", service, flags.get("config-file", ["/etc/docker/daemon.json"])[-1])
    version = daemon.version(daemon.program("dockerd", command), "docker|moby")
    state.update(version=version, flags=flags, data_root=_next_data_root(state["text"], flags))
    state.update(live=None, error="", containers=[], minimum_api="", unit=runtime_unit.observe(service))
    state.update(docker_rehearsal.observe(state, command, environment), guard=device_guard.observe())
    if service["active"]:
        state["live"], state["error"] = _info()
    if state["live"]:
        state["live"]["data-root"] = os.path.realpath(state["live"]["data-root"])
        state["containers"] = containers.running()
        if version >= [29]:
            state["minimum_api"] = output("docker", "version", "--format", "{{.Server.MinAPIVersion}}").strip()
    return state


def _describe(key: str, value: object, gained: bool) -> str:
    return redact(f"{key}: {json.dumps(value)}" if gained else f"{key}: no longer {json.dumps(value)}")


def _refuse_moving_the_store(state: Data, pending: list[tuple[str, object, bool]]) -> None:
    for key, value, _ in pending:
        if key in _STORE_KEYS:
            raise Problem(
                "docker-store-change-pending",
                f"Docker needs a restart, but that would load someone's edit of {key} and hide its images.",
                f"running with {state['live'][key]}, next start with {value}",
                f"Undo that edit in {state['path']} or the unit, or finish the move and restart Docker yourself.",
            )


def _unseen_edits(state: Data, document: Data, visible: Data) -> list[str]:
    """Edits that `docker info` cannot confirm or rule out."""
    notes = []
    unseen = sorted(set(document) - set(visible) - {"exec-opts"})
    if state["edited_by_others"] and unseen:
        notes.append(f"{state['path']} was edited after Docker started, perhaps in: {some(unseen)}")
    running = systemd.flags(state["service"]["command"])
    changed = sorted(flag for flag in {*running, *state["flags"]} if running.get(flag) != state["flags"].get(flag))
    if changed:
        notes.append(f"The unit's flags differ from the running daemon's in: {some(changed)}")
    return notes


def _may_use_live_restore(state: Data, document: Data) -> bool:
    """A swarm's node refuses it, and an operator who has set it either way has decided."""
    return not ("live-restore" in document or "live-restore" in state["flags"] or state["live"].get("swarm"))


def _load(state: Data, want: Data, document: Data) -> list[Change]:
    """The reload or restart, if any, that makes the running daemon hold our settings."""
    live = state["live"]
    expected = {**settings.effective(document, state["flags"]), "data-root": state["data_root"]}
    if document.get("data-root") != settings.parse(state["path"], state["text"]).get("data-root"):
        # We are putting back the root that Docker runs with.
        expected["data-root"] = None
    mine = settings.wanted(state, want, document) + state["record"].get("owned", [])
    found = settings.differences(expected, live)
    ours = [difference for difference in found if settings.is_ours(*difference[:2], mine)]
    pending = [difference for difference in found if difference not in ours]
    reasons = [_describe(*difference) for difference in ours]
    new_environment = proxy.not_loaded(state["environment"])
    if new_environment:
        reasons.append("its proxy settings")
    refuses_kubelet = want.get("dockershim") and version_of(state["minimum_api"]) > DOCKERSHIM_API
    if refuses_kubelet:
        reasons.append(f"an API older than {state['minimum_api']}, since kubelet 1.23 speaks 1.41")
    if not reasons:
        return []

    restart = new_environment or refuses_kubelet or any(key not in settings.RELOADED for key, _, _ in ours)
    new_driver = live["cgroup-driver"] != "systemd"
    notes, consent, verb, stops_pods = [], [], "restart" if restart else "reload", False
    summary = f"{verb.capitalize()} Docker to load {'; '.join(reasons)}"
    if restart:
        _refuse_moving_the_store(state, pending)
        # Whether live-restore carries containers over a change of cgroup driver is not known.
        if state["containers"] and (new_driver or not live["live-restore"] or not expected["live-restore"]):
            if not new_driver and _may_use_live_restore(state, document):
                verb, consent = "restart live", [RUNTIME_RESTART]
                notes.append("live-restore is on meanwhile. These keep running, unless Docker fails to come back:")
            else:
                consent = containers.consent_to_stop(state["containers"])
                stops_pods = any(one["pod"] for one in state["containers"])
            notes += containers.casualties(state["containers"])
        notes += _unseen_edits(state, document, expected)
    else:
        pending = [difference for difference in pending if difference[0] in settings.RELOADED]
    if pending:
        consent.append(PENDING_EDITS)
        notes.append(f"Other people's edits that would take effect: {'; '.join(_describe(*edit) for edit in pending)}")
    fault = "cgroup-driver-mismatch" if new_driver else "runtime-version-incompatible" if refuses_kubelet else ""
    if any(key == "default-runtime" for key, _, _ in ours):
        fault = daemon.vendor_runtime(want).get("fault", fault)
    elif device_guard.is_wanted(want) and any(map(device_guard.is_unguarded, live.get(settings.PROGRAMS, {}).values())):
        fault = fault or device_guard.FAULT
    return [Change("docker.service", summary, "\n".join(notes), consent, fault, verb, stops_pods)]


def _refuse_a_newer_api(state: Data, document: Data) -> None:
    """The operator's own minimum, in the file or in the environment, stands above ours."""
    in_file = document.get("min-api-version") if state["version"] >= [29] else ""
    minimum = in_file or state["unit"]["their_minimum_api"]
    if version_of(minimum) > DOCKERSHIM_API:
        place = f"min-api-version in {state['path']}" if in_file else f"{runtime_unit.API_VARIABLE} in Docker's unit"
        message = f"With {place}, Docker refuses clients older than API {minimum}. kubelet 1.23 speaks 1.41."
        raise Problem("runtime-version-incompatible", message, fix="Take that setting out.")


def diff(state: Data, want: Data) -> list[Change]:
    document, edits, _ = settings.merge(state, want)
    docker_rules.check(state, want, document)
    if (state["text"] or "").startswith(settings.BYTE_ORDER_MARK) and not edits and state["version"] < [23]:
        raise settings.invalid(state["path"], "line 1: this Docker takes no byte order mark")
    if want.get("dockershim"):
        _refuse_a_newer_api(state, document)
    changes = device_guard.diff(state, device_guard.named_in(_render(document)))
    changes += [edit.change(state["path"]) for edit in edits]
    changes += runtime_unit.diff(state["unit"], want) + daemon.bring_up(state, want)
    if not state["service"]["active"]:
        return changes
    if not state["live"]:
        raise systemd.unresponsive("docker", state["error"])
    return changes + _load(state, want, document)


def _render(document: Data) -> str:
    return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def _validate(state: Data, document: Data) -> None:
    command = systemd.next_start(state["service"])[0]
    rejection = docker_rehearsal.rejection(command, document) if state["version"] >= [23] else ""
    if rejection:
        raise settings.invalid(state["path"], rejection)


def _reload(state: Data, document: Data, text: str | None) -> None:
    """A reload ignores a key that is gone, so for its duration the file spells out the value that resets it."""
    expected = settings.effective(document, state["flags"])
    resets = settings.resets(document, state["flags"], state["live"])
    spelt = _render({**document, **resets}) if resets else text

    def taken() -> bool:
        live = _info()[0]
        return live is not None and not any(
            key in settings.RELOADED for key, _, _ in settings.differences(expected, live)
        )

    with files.replacing({state["path"]: (text, spelt)}):
        run("systemctl", "kill", "--kill-who=main", "--signal=HUP", "docker")
        if not wait_until(taken, 30):
            fix = "Correct what the evidence names, then run the same command again."
            raise Problem("service-failed", "Docker rejected the reload.", systemd.complaint("docker"), fix)
    if resets:
        files.write(state["path"], text, spelt)


def _restart_live(state: Data, document: Data, text: str | None) -> None:
    """Containers outlive a restart if live-restore is on as Docker stops and as it starts."""
    bridge = {**document, "live-restore": True}
    with files.replacing({state["path"]: (text, _render(bridge))}):
        _reload(state, bridge, _render(bridge))
        systemd.restart("docker", lambda: _info()[0])
    files.write(state["path"], text, _render(bridge))
    _reload({**state, "live": _info()[0]}, document, text)


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    document, edits, record = settings.merge(state, want)
    text = _render(document) if edits else state["text"]
    steps = [change.step for change in changes]
    live = "restart live" in steps
    restart = live or "restart" in steps
    device_guard.apply(changes)
    if restart or edits:
        _validate(state, document)
    # Recorded as ours and not wanted, live-restore is taken off by the next run if this one is cut short.
    passing = [{"path": ["live-restore"], "value": True, "depth": 0}] if live else []
    daemon.announce(state, owned.union(state["record"].get("owned", []), record + passing), text)
    stopping = state["containers"] if restart else []
    texts = {state["path"]: (state["text"], text), **runtime_unit.texts(state["unit"], want)}
    with containers.restarting(stopping), daemon.rolling_back(state, texts):
        if "install" in steps:
            daemon.install("docker", want, lambda: _info()[0])
        if "enable" in steps:
            systemd.enable("docker")
        if "restart" in steps:
            systemd.restart("docker", lambda: _info()[0])
        if live:
            _restart_live(state, document, text)
        if "reload" in steps:
            _reload(state, document, text)
    runtime_unit.take_effect("docker", state["unit"], want)
    unloaded = state["edited_by_others"] and not restart
    files.save_record("docker", {"owned": record, "written": "" if unloaded else daemon.checksum(text)})


def _with_runtimes_in_use(state: Data) -> Data:
    """A Docker that does not answer may have containers for any of them."""
    if not state["live"]:
        return {**state, "in_use": list(settings.parse(state["path"], state["text"]).get("runtimes") or {})}
    ids = sorted(set(containers.listed("--all")) - set(pod_containers.in_docker()))
    return {**state, "in_use": [one["HostConfig"]["Runtime"] for one in containers.inspect(ids)]}


def removal(state: Data) -> list[Change]:
    return [edit.change(state["path"]) for edit in settings.taken_off(_with_runtimes_in_use(state))[1]]


def take_off(state: Data) -> None:
    """Docker is reloaded and never restarted, so its cgroup driver and its proxy change at its next start."""
    document, edits, record = settings.taken_off(_with_runtimes_in_use(state))
    text = _render(document) if document else None
    with files.replacing({state["path"]: (state["text"], text)}):
        if state["live"] and any(edit.path[0] in settings.RELOADED for edit in edits):
            _reload(state, document, text)
    files.save_record(
        "docker", {"owned": record, "written": "" if state["edited_by_others"] else daemon.checksum(text)}
    )


def observe_if_changed_by_us() -> Data | None:
    return observe() if files.load_record("docker").get("owned") else None


def undo(order: Order) -> list[Removal]:
    state = observe_if_changed_by_us()
    return [Removal(removal(state), lambda: take_off(observe()))] if state else []
