"""What the Docker and containerd concerns share: who is hurt by a restart, and a way back from a bad one."""

from __future__ import annotations

import contextlib
import hashlib
import os
from typing import Callable, Iterator, Mapping

from . import files, package_manager, package_source, proxy, systemd
from .change import Change, Data, Problem, some
from .system import attempt, output


def checksum(text: str | None) -> str:
    return "" if text is None else hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def observe(name: str, service: Data, path: str) -> Data:
    text, record = files.read(path), files.load_record(name)
    newer = text is not None and service["active"] and os.stat(path).st_ctime > service["started"]
    return {
        "service": service,
        "path": path,
        "text": text,
        "record": record,
        "newer_than_daemon": newer,
        "edited_by_others": newer and record.get("written") != checksum(text),
        "environment": proxy.observe_loaded(service),
    }


def vendor_runtime(want: Data) -> Data:
    """The `name` and `path` of the accelerator's runtime, and the `fault` of not selecting it. Empty for none."""
    return want.get("accelerator") or {}


def definitions(record: list[Data], last_key: str, but: str) -> list[Data]:
    """The vendors' runtimes that we once defined. They stay, since containers made with one cannot start without it."""
    kept = [entry for entry in record if entry["path"][-1] == last_key and but not in entry["path"]]
    return [{"path": entry["path"], "value": entry["value"]} for entry in kept]


def same_program(one: object, other: str) -> bool:
    """Vendors' tools also name their runtime without its folder, or in another."""
    return os.path.basename(str(one)) == os.path.basename(other)


def docker_containers() -> list[Data]:
    """The running ones. Call this only while Docker is active: asking would start it."""
    listed = attempt("docker", "ps", "--quiet")
    ids = listed.stdout.split()
    layout = '{{.Name}} {{index .Config.Labels "io.kubernetes.pod.name" | len}} {{.HostConfig.RestartPolicy.Name}}'
    listing = output("docker", "inspect", "--format", layout, *ids) if ids else ""
    rows = [line.split() for line in listing.splitlines() if line.strip()]
    if listed.returncode or (ids and not rows):
        # Taking it for idle would let it restart without consent.
        raise unresponsive("docker", listed.stderr or "`docker inspect` failed")
    return [
        {"name": row[0].lstrip("/"), "pod": row[1] != "0", "restarts": row[-1] in ("always", "unless-stopped")}
        for row in rows
    ]


def casualties(containers: list[Data]) -> list[str]:
    """Lines for a consent request, on the containers that a restart stops."""
    others = [container for container in containers if not container["pod"]]
    lost = [container["name"] for container in others if not container["restarts"]]
    returning = [container["name"] for container in others if container["restarts"]]
    pods = len(containers) - len(others)
    return [
        *([f"Containers that will not come back: {', '.join(lost)}"] if lost else []),
        *([f"Containers that stop and start again: {some(returning)}"] if returning else []),
        *([f"Kubernetes containers that stop and start again: {pods}"] if pods else []),
    ]


def bring_up(state: Data, want: Data) -> list[Change]:
    """The changes for a daemon that is absent or stopped."""
    service = state["service"]
    name = service["name"]
    if not state["version"]:
        shown = f"+{want['source']['url']}" if want.get("source") else ""
        return [Change(name, f"Install {', '.join(want['packages'])}", shown, step="install")]
    if not service["exists"]:
        fix = f"Give it a systemd unit named {name}.service, or remove it."
        raise Problem("runtime-unmanaged", f"{name} is installed, but systemd does not run it.", fix=fix)
    start = [] if service["active"] else [Change(f"{name}.service", f"Start {name}", step="restart")]
    return [*systemd.at_boot(service), *start]


def unresponsive(name: str, evidence: str) -> Problem:
    fix = f"See `journalctl -u {name}`. Restart it when its containers allow, then run the same command again."
    return Problem("runtime-unresponsive", f"{name} is running but does not answer.", evidence, fix)


def install(name: str, want: Data, answers: Callable[[], object]) -> None:
    """Its settings are in place already, so the package starts it with them."""
    package_source.DOCKER.apply(package_source.DOCKER.observe(), want)
    package_manager.install(dict.fromkeys(want["packages"], ""), want)
    systemd.enable(name)
    if not systemd.unit(name)["active"] or not answers():
        systemd.restart(name, answers)


@contextlib.contextmanager
def rolling_back(state: Data, texts: Mapping[str, tuple[str | None, str | None]]) -> Iterator[None]:
    """Write the files. If the block fails, put the old ones back and see that a daemon which ran still runs."""
    name = state["service"]["name"]
    try:
        with files.replacing(texts):
            yield
    except Problem as problem:
        if any(before != after for before, after in texts.values()):
            problem.details["message"] += " Its earlier settings are back in place."
            # containerd stays active when only its CRI plugin rejects the file.
            if state["service"]["active"] and systemd.unit(name)["pid"] != state["service"]["pid"]:
                with contextlib.suppress(Problem):
                    systemd.restart(name)
        raise
