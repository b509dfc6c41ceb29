"""What the collection's modules return, as the engine's listeners read it."""

import sys
from typing import Any, TypedDict, TypeVar, cast

from provision.cluster.plugins.module_utils.core.change import Change, PublishedChange
from provision.cluster.plugins.module_utils.inspection import examination, load_pods, server_info, verify
from provision.cluster.plugins.module_utils.inspection.snapshot import Parts
from provision.cluster.plugins.module_utils.lifecycle.backup_file import Facts
from provision.model.steps import State
from provision.transport.events import Event

Json = TypeVar("Json")


class Result(TypedDict, total=False):
    """A task's result has the keys of the module that it ran, and none of them when it failed or ran no module."""

    # Every module that changes something.
    changes: list[PublishedChange]
    held: bool
    dry_run: bool
    # snapshot
    snapshot: Parts
    # comparison
    comparison: dict[str, list[PublishedChange]]
    # access
    kubeconfig: str | None
    join_line: str
    # api_usage
    requests: list[str]
    # backup
    backup: Facts
    # examination
    examination: examination.State
    # server_info
    server: server_info.State
    # verify
    checks: list[verify.Result]
    # load_pods
    survey: dict[str, load_pods.Survey]
    outputs: list[list[load_pods.Output]]


def result_of(event: Event) -> Result:
    return cast(Result, event.result)


def _interned(value: Any) -> Any:
    kind = type(value)
    if kind is str:
        return sys.intern(value)
    if kind is dict:
        return {sys.intern(key): _interned(item) for key, item in value.items()}
    return [_interned(item) for item in value] if kind is list else value


def with_shared_texts(value: Json) -> Json:
    """Copy a node's answer so that a text which many nodes give is in memory once. No list or mapping is shared."""
    return cast(Json, _interned(value))


def changes_in(event: Event) -> list[Change]:
    return [Change(**change) for change in result_of(event).get("changes", [])]


def has_failed(event: Event) -> bool:
    """Whether a task failed, was held, or did not reach its node."""
    return event.status in ("failed", "unreachable")


def state_after(event: Event) -> State:
    """Return the state of a step whose module has just reported its changes."""
    return "held" if result_of(event).get("held") else "done"
