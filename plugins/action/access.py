"""Runs the module `access` for a few hosts at a time, since all of them share one connection to the master.

The keyword `throttle` cannot do that for a task that waits. While one host is throttled, the strategies `free` and
`host_pinned` start no task on any host, and so none on the master that the task waits for.
"""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.action import normal

from ..module_utils.core import run_lock

#: sshd allows ten sessions on a connection, and the master's own tasks and lock need some.
AT_ONCE = 6


@contextlib.contextmanager
def _turn(folder: Path, failing: Path) -> Iterator[None]:
    """Wait for a turn. While calls fail, none is needed: each further call could take minutes to fail."""
    with contextlib.ExitStack() as stack:
        turns = [stack.enter_context(run_lock.opened(f"{folder}/access-{number}")) for number in range(AT_ONCE)]
        while not (failing.exists() or any(map(run_lock.take, turns))):
            time.sleep(0.1)
        yield


class ActionModule(normal.ActionModule):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        # Every fork of one playbook's run has this folder, which goes when the run ends.
        folder = Path(constants.DEFAULT_LOCAL_TMP)
        in_vain, failing = folder / "access.in_vain", folder / "access.failing"
        with _turn(folder, failing):
            if in_vain.exists() or failing.exists():
                self._task.args["idle_seconds"] = 0
            result: dict[str, Any] = {"failed": True}
            try:
                result = dict(super().run(tmp, task_vars))
            finally:
                if result.get("unfounded"):
                    in_vain.touch()
                if result.get("failed") or result.get("unreachable"):
                    failing.touch()
                else:
                    failing.unlink(missing_ok=True)
        return result
