"""The etcd beside the API server, through its JSON gateway: nodes have no etcdctl."""

from __future__ import annotations

import base64
import contextlib
import json
import os
import re
import shutil
from functools import partial
from typing import IO, Iterator
from urllib.parse import urlsplit

from ..core import files
from ..core.change import Data, Problem, disk_full
from ..core.system import run_parallel
from ..net import mutual_tls
from . import membership

PKI, OWN, FOLDER = "/etc/kubernetes/pki/etcd", "https://127.0.0.1:2379", "/var/lib/etcd"


def is_here() -> bool:
    return os.path.exists(f"{membership.MANIFESTS}/etcd.yaml")


def data_folder(static_pods: Data) -> str:
    return str(static_pods.get("etcd", {}).get("flags", {}).get("data-dir", FOLDER))


def _failed(evidence: object) -> Problem:
    fix = "See the logs under /var/log/pods/kube-system_etcd-* on the masters, then run the same command again."
    return Problem("etcd-request-failed", "etcd did not do what it was asked.", str(evidence)[:400], fix)


@contextlib.contextmanager
def _asking(url: str, body: Data | None, timeout: float) -> Iterator[IO[bytes]]:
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


def members(timeout: float = 10) -> list[Data]:
    """As this member last knew them, which needs no quorum."""
    with _asking(f"{OWN}/v3/cluster/member/list", {}, timeout) as answer:
        return [
            {
                "id": str(one["ID"]),
                "name": one.get("name", ""),
                "address": urlsplit(one["peerURLs"][0]).hostname,
                "url": next(iter(one.get("clientURLs", [])), ""),
                "votes": not one.get("isLearner"),
            }
            for one in json.load(answer)["members"]
        ]


def with_status(found: list[Data], status: Data) -> list[Data]:
    """Give each member its `alarms`, and the one that answered its `size`, `used` bytes and `revision`.

    That one also gets the `stray_alarms`. etcd names no member when it cannot tell which is corrupt, and an alarm
    outlives its member.
    """
    raised = re.findall(r"(?:memberID:(\d+) +)?alarm:(\w+)", " ".join(status.get("errors", [])))
    header, ids = status["header"], [member["id"] for member in found]
    own = {
        "size": int(status["dbSize"]),
        "used": int(status.get("dbSizeInUse") or status["dbSize"]),
        "revision": int(header["revision"]),
        "stray_alarms": [alarm for id, alarm in raised if id not in ids],
    }
    return [
        {
            **member,
            "alarms": [alarm for id, alarm in raised if id == member["id"]],
            **(own if member["id"] == str(header["member_id"]) else {}),
        }
        for member in found
    ]


def observe() -> list[Data]:
    """Empty where there is no etcd, or it does not answer. The status needs no quorum, as the list of alarms would."""
    found: list[Data] = []
    if is_here():
        with contextlib.suppress(Problem):
            found = members()
            with _asking(f"{OWN}/v3/maintenance/status", {}, 10) as answer:
                found = with_status(found, json.load(answer))
    return found


def _is_healthy(url: str) -> bool:
    with contextlib.suppress(Problem), _asking(f"{url}/health", None, 20) as answer:
        return bool(json.load(answer)["health"] == "true")
    return False


def with_health(found: list[Data]) -> list[Data]:
    healthy = run_parallel({one["id"]: partial(_is_healthy, one["url"]) for one in found if one["url"]})
    return [{**one, "healthy": healthy.get(one["id"], False)} for one in found]


def remove(id: str) -> None:
    with _asking(f"{OWN}/v3/cluster/member/remove", {"ID": id}, 60):
        pass


def _post(path: str, body: Data, timeout: float = 60) -> Data:
    with _asking(f"{OWN}/v3/{path}", body, timeout) as answer:
        return dict(json.load(answer))


def values(prefix: str) -> Iterator[bytes]:
    """What is stored under a prefix that ends in a slash."""
    start, end = prefix.encode(), prefix[:-1].encode() + b"0"
    while True:
        bounds = {"key": base64.b64encode(start).decode(), "range_end": base64.b64encode(end).decode()}
        page = _post("kv/range", {**bounds, "limit": 50, "serializable": True})
        yield from (base64.b64decode(entry.get("value", "")) for entry in page.get("kvs", []))
        if not page.get("more"):
            return
        start = base64.b64decode(page["kvs"][-1]["key"]) + b"\0"


def drop_history(folder: str) -> None:
    """Forget every earlier version, and have this member copy the rest into a new database file."""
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
    """What `etcdctl snapshot save` writes: the database, then its SHA-256."""
    with _asking(f"{OWN}/v3/maintenance/snapshot", {}, 300) as answer:
        for piece in map(json.loads, filter(bytes.strip, answer)):
            if "result" not in piece:
                raise _failed(piece)
            into.write(base64.b64decode(piece["result"].get("blob", "")))
