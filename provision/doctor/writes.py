"""Finds a cluster that answers, but stores nothing. Its Nodes and pods then look as they last did."""

from collections.abc import Iterator

from provision.doctor.case import Case
from provision.doctor.signs import ANY, Sign, on

#: How etcd words a refusal under each of its alarms.
_ALARMS = ("database space exceeded", "corrupt cluster")


def refused(case: Case) -> Iterator[Sign]:
    if refusal := case.api.write_refusal:
        id = "etcd-alarm" if any(words in refusal for words in _ALARMS) else "api-not-writable"
        yield Sign(id, "error", "The cluster cannot take a write.", refusal, suspects=on(ANY, ["etcd-alarm"]))
