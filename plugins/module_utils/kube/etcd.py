"""Talks to the etcd beside the API server, through its JSON gateway, since nodes have no etcdctl."""

from __future__ import annotations

import base64
import contextlib
import json
import os
import re
import shutil
from functools import partial
from typing import IO, Iterator, List, Mapping
from urllib.parse import urlsplit

from ..core import files
from ..core.change import Data, Problem, disk_full
from ..core.system import run_parallel
from ..core.typed import NotRequired, TypedDict
from ..net import mutual_tls
from . import membership
from .static_pods import StaticPod

PKI = "/etc/kubernetes/pki/etcd"
FOLDER = "/var/lib/etcd"
#: Where this master's own member listens.
OWN = "https://127.0.0.1:2379"


class Member(TypedDict):
    id: str
    #: `name` and `url` are empty until a new member has started.
    name: str
    url: str
    #: The host of its peer URL.
    address: str
    #: It is no learner.
    votes: bool
    #: From `with_health`.
    healthy: NotRequired[bool]
    #: From `with_status`, such as "NOSPACE".
    alarms: NotRequired[list[str]]
    #: The rest are only on the member that gave the status. The bytes of its database, and those in use:
    size: NotRequired[int]
    used: NotRequired[int]
    revision: NotRequired[int]
    #: Alarms of no present member. etcd names none when it cannot tell which is corrupt, and an alarm outlives its own.
    stray_alarms: NotRequired[list[str]]


State = List[Member]


def is_here() -> bool:
    """Tell whether this node has etcd's static pod."""
    return os.path.exists(f"{membership.MANIFESTS}/etcd.yaml")


def data_folder(static_pods: Mapping[str, StaticPod]) -> str:
    """Return the folder in which this node's etcd keeps its data, or would."""
    return static_pods["etcd"]["flags"].get("data-dir", FOLDER) if "etcd" in static_pods else FOLDER


def _failed(evidence: object) -> Problem:
    fix = "See the logs under /var/log/pods/kube-system_etcd-* on the masters, then run the same command again."
    return Problem("etcd-request-failed", "etcd did not do what it was asked.", str(evidence)[:400], fix)


@contextlib.contextmanager
def _asking(url: str, body: Data | None, timeout: float) -> Iterator[IO[bytes]]:
    """POST a body, or GET with none, and give the answer as a stream. Any failure becomes a Problem."""
    client = "\n".join(files.read(f"{PKI}/healthcheck-client.{part}") or "" for part in ("crt", "key"))
    method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
    try:
        tls = mutual_tls.context(files.read(f"{PKI}/ca.crt") or "", client)
        with mutual_tls.connect(tls, urlsplit(url).netloc, timeout) as connection:
            answer = mutual_tls.ask(connection, method, urlsplit(url).path, text)
            if answer.status != 200:
                raise _failed(answer.read().decode(errors="replace"))
            yield answer
    except (*mutual_tls.FAILURES, ValueError) as error:
        raise _failed(error) from error


def _post(path: str, body: Data, timeout: float = 60) -> Data:
    with _asking(f"{OWN}/v3/{path}", body, timeout) as answer:
        return dict(json.load(answer))


def members(timeout: float = 10) -> list[Member]:
    """List the members as this one last knew them, which needs no quorum."""
    return [
        {
            "id": str(member["ID"]),
            "name": member.get("name", ""),
            "address": urlsplit(member["peerURLs"][0]).hostname or "",
            "url": next(iter(member.get("clientURLs", [])), ""),
            "votes": not member.get("isLearner"),
        }
        for member in _post("cluster/member/list", {}, timeout)["members"]
    ]


def with_status(listed: list[Member], status: Data) -> list[Member]:
    """Add what one member's status says: everyone's alarms, and the size of its own database."""
    alarms = re.findall(r"(?:memberID:(\d+) +)?alarm:(\w+)", " ".join(status.get("errors", [])))
    known_ids = [member["id"] for member in listed]
    described = [member.copy() for member in listed]
    for member in described:
        member["alarms"] = [alarm for id, alarm in alarms if id == member["id"]]
        if member["id"] == str(status["header"]["member_id"]):
            member["size"] = int(status["dbSize"])
            member["used"] = int(status.get("dbSizeInUse") or status["dbSize"])
            member["revision"] = int(status["header"]["revision"])
            member["stray_alarms"] = [alarm for id, alarm in alarms if id not in known_ids]
    return described


def observe() -> State:
    """List the members with their alarms. The list is empty where there is no etcd, or it does not answer.

    The alarms come from the status, which needs no quorum. etcd's own list of alarms would.
    """
    listed: list[Member] = []
    if is_here():
        with contextlib.suppress(Problem):
            listed = members()
            listed = with_status(listed, _post("maintenance/status", {}, 10))
    return listed


def _is_healthy(url: str) -> bool:
    with contextlib.suppress(Problem), _asking(f"{url}/health", None, 20) as answer:
        return bool(json.load(answer)["health"] == "true")
    return False


def with_health(listed: list[Member]) -> list[Member]:
    """Ask each member whether it is healthy, and add its answer."""
    healthy = run_parallel({member["id"]: partial(_is_healthy, member["url"]) for member in listed if member["url"]})
    return [{**member, "healthy": healthy.get(member["id"], False)} for member in listed]


def remove(id: str) -> None:
    """Remove a member from the cluster."""
    with _asking(f"{OWN}/v3/cluster/member/remove", {"ID": id}, 60):
        pass


def values(prefix: str) -> Iterator[bytes]:
    """Yield every value that is stored under a prefix, which must end in a slash."""
    # "0" is the character after "/".
    start, end = prefix.encode(), prefix[:-1].encode() + b"0"
    while True:
        bounds = {"key": base64.b64encode(start).decode(), "range_end": base64.b64encode(end).decode()}
        page = _post("kv/range", {**bounds, "limit": 50, "serializable": True})
        yield from (base64.b64decode(entry.get("value", "")) for entry in page.get("kvs", []))
        if not page.get("more"):
            return
        start = base64.b64decode(page["kvs"][-1]["key"]) + b"\0"


def drop_history(folder: str) -> None:
    """Forget every earlier version of each key, and have this member copy the rest into a new database file."""
    status = _post("maintenance/status", {})
    # etcd ends with a panic if the disk fills during the copy.
    if shutil.disk_usage(folder).free < 2 * int(status["dbSize"]):
        raise disk_full(f"{folder} has no room for a second copy of etcd's database.")
    try:
        _post("kv/compaction", {"revision": status["header"]["revision"], "physical": True}, 600)
    except Problem as problem:
        if "has been compacted" not in problem.details["evidence"]:
            raise
    _post("maintenance/defragment", {}, 600)


def snapshot(into: IO[bytes]) -> None:
    """Write what `etcdctl snapshot save` would: the database, then its SHA-256."""
    with _asking(f"{OWN}/v3/maintenance/snapshot", {}, 300) as answer:
        for piece in map(json.loads, filter(bytes.strip, answer)):
            if "result" not in piece:
                raise _failed(piece)
            into.write(base64.b64decode(piece["result"].get("blob", "")))
