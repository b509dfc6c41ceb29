"""The images that a node needs, pulled side by side by the runtime that kubelet uses."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

from . import cri, systemd
from .change import Change, Data, Problem
from .system import attempt, last_lines, output

PULL_SECONDS = 3600
AT_ONCE = 4


def full_name(reference: str) -> str:
    """Docker leaves its own registry out of the names that it lists."""
    first = reference.split("/")[0]
    if "/" in reference and ("." in first or ":" in first or first == "localhost"):
        return reference
    return f"docker.io/{reference}" if "/" in reference else f"docker.io/library/{reference}"


def observe() -> Data:
    # Asking a stopped Docker would start it.
    listing = ["docker", "images", "--format", "{{.Repository}}:{{.Tag}}"]
    in_docker = output(*listing).split() if systemd.unit("docker")["active"] else []
    return {"docker": sorted(map(full_name, in_docker)), "containerd": sorted(cri.images())}


def diff(state: Data, want: Data) -> list[Change]:
    return [Change(name, "Pull the image") for name in want["images"] if name not in state[want["runtime"]]]


def _try_pull(runtime: str, reference: str) -> str | None:
    """The runtime's complaint, or None when the image is there."""
    if runtime == "docker":
        done = attempt("docker", "pull", "--quiet", reference, timeout=PULL_SECONDS)
        return done.stderr if done.returncode else None
    return None if cri.pull(reference, PULL_SECONDS) else systemd.complaint("containerd", reference)


def _pull(runtime: str, reference: str) -> str | None:
    """A mirror often fails once and then works."""
    for _ in range(3):
        complaint = _try_pull(runtime, reference)
        if complaint is None:
            break
    return complaint


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    references = [change.target for change in changes]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        complaints = dict(zip(references, pool.map(lambda reference: _pull(want["runtime"], reference), references)))
    failed = [reference for reference in references if complaints[reference] is not None]
    if failed:
        raise Problem(
            "image-pull-failed",
            f"{want['runtime']} could not pull {', '.join(failed)}.",
            last_lines(complaints[failed[0]] or "", 1),
            "Check MIRROR, IMAGE_REGISTRY and the proxy in env.conf with `provision precheck`, then run this again.",
        )
