"""Changes what containerd holds for kubelet, with crictl: pulls and removes images, and stops and removes pods.

We install cri-tools with kubeadm, but a node can lack it: kubeadm's package needs it only up to 1.31, a cluster that we
adopt may come from plain binaries, and `reset` must work after the packages have gone. So each function has a second
way, mostly with `ctr`, which comes with containerd.
"""

from __future__ import annotations

import re
from subprocess import CompletedProcess
from typing import Callable, Mapping

from ..core.change import Problem
from ..core.scrub import scrub
from ..core.system import attempt, last_lines, run, version_of, wait_until
from ..kube import packages_path
from ..linux import systemd
from . import cri

CTR = ("ctr", "--namespace=k8s.io")
#: An older crictl takes a login only on its command line, and speaks a version of CRI that containerd 2 has dropped.
OLDEST = (1, 24)
#: How long a container may take to end by itself before it is killed.
GRACE_SECONDS = 20
_CALL_SECONDS = 60


def is_usable() -> bool:
    """Tell whether the node has a crictl that starts, and is new enough."""
    done = attempt("crictl", "--version", env=packages_path.environment())
    return done.returncode == 0 and version_of(done.stdout) >= OLDEST


def _crictl(
    *arguments: str, seconds: int = _CALL_SECONDS, variables: Mapping[str, str] | None = None
) -> CompletedProcess[str]:
    """Run crictl against containerd, and give its call this long.

    The flags override /etc/crictl.yaml, which may name another runtime, or have each request printed with its login.
    """
    endpoint = f"unix://{cri.SOCKET}"
    flags = [f"--runtime-endpoint={endpoint}", f"--image-endpoint={endpoint}", f"--timeout={seconds}s", "--debug=false"]
    environment = {**packages_path.environment(), **(variables or {})}
    # crictl's own limit, 2 seconds by default, does not cover a pull or a container's grace.
    return attempt("crictl", *flags, *arguments, timeout=seconds + _CALL_SECONDS, env=environment)


def _complaint(done: CompletedProcess[str]) -> str:
    """Return why crictl failed: its last line, without the time and the level."""
    last_line = done.stderr.strip().rpartition("\n")[2]
    logged = re.fullmatch(r'time="[^"]*" level=\w+ msg="(.*)"', last_line)
    message = logged[1].replace('\\"', '"') if logged else last_line
    return scrub(last_lines(message)) or f"crictl exited {done.returncode}"


def _failure(what: str, evidence: str) -> Problem:
    fix = "See `journalctl -u containerd`, then run the same command again."
    return Problem("runtime-unresponsive", f"containerd could not {what}.", evidence, fix)


def _check(done: CompletedProcess[str], what: str) -> None:
    """Raise if crictl failed, unless only because the thing to stop or remove is gone already."""
    if done.returncode and not re.search("code = NotFound|no such image", done.stderr):
        raise _failure(what, _complaint(done))


def pull(reference: str, seconds: int, login: tuple[str, str] | None = None) -> str | None:
    """Pull an image as kubelet would. Return the reason if that fails."""
    if not is_usable():
        return None if cri.pull(reference, seconds, login) else systemd.complaint("containerd", reference)
    # Every user of the node can read a command line.
    variables = {"CRICTL_CREDS": ":".join(login)} if login else {}
    done = _crictl("pull", reference, seconds=seconds, variables=variables)
    return _complaint(done) if done.returncode else None


def remove_image(id: str) -> None:
    """Remove an image under all its names."""
    if is_usable():
        _check(_crictl("rmi", id, seconds=300), f"remove the image {id}")
        return
    # The id is one of the names that ctr lists, and the others have the same digest.
    digests = dict(re.findall(r"(?m)^(\S+) +\S+ +(sha\d+:\w+)", run(*CTR, "images", "list")))
    if id in digests:
        names = [name for name, digest in digests.items() if digest == digests[id]]
        run(*CTR, "images", "delete", "--sync", *names, timeout=300)


def _kill(id: str, has_ended: Callable[[], bool], what: str) -> None:
    """Kill a task with ctr, and wait until the CRI plugin has seen it end. ctr fails for one that has ended already."""
    done = attempt(*CTR, "tasks", "kill", "--all", "--signal=SIGKILL", id)
    if not wait_until(has_ended, _CALL_SECONDS):
        raise _failure(what, last_lines(done.stderr) or "it still runs after SIGKILL")


def stop_container(id: str) -> None:
    """Stop a container, after giving it time to end by itself."""
    what = f"stop the container {id}"
    if is_usable():
        _check(_crictl("stop", f"--timeout={GRACE_SECONDS}", id), what)
        return

    def has_ended() -> bool:
        return all(container.id != id for container in cri.list_containers(only_running=True))

    attempt(*CTR, "tasks", "kill", "--signal=SIGTERM", id)
    if not wait_until(has_ended, GRACE_SECONDS):
        _kill(id, has_ended, what)


def stop_pod(sandbox: str) -> None:
    """Stop a pod's containers, each with its grace, and then its sandbox. A kubelet that runs makes a new one."""
    for container in cri.list_containers():
        if container.sandbox == sandbox:
            stop_container(container.id)
    what = f"stop the pod {sandbox}"
    if is_usable():
        _check(_crictl("stopp", sandbox), what)
    else:
        _kill(sandbox, lambda: sandbox not in cri.sandboxes(only_ready=True), what)


def try_to_remove_pod(sandbox: str) -> None:
    """Kill a pod's containers, release its address and remove it. `kill_all_pods` ends what this leaves."""
    _crictl("rmp", "--force", sandbox, seconds=2 * _CALL_SECONDS)


def kill_all_pods() -> None:
    """End every pod's processes with ctr, which needs neither crictl nor the pod network's plugin.

    containerd still lists these pods, as stopped, until a kubelet removes them.
    """
    container_ids = [container.id for container in cri.list_containers()]
    for id in [*container_ids, *cri.sandboxes()]:
        attempt(*CTR, "tasks", "delete", "--force", id)
