"""Renders a chart on the controller. Helm never talks to the cluster."""

import subprocess
from pathlib import Path

from ...module_utils.core.change import Problem
from . import manifests


def render(chart: Path, release: str, kubernetes: str) -> bytes:
    """Return the manifest that a chart gives for a version of Kubernetes."""
    command = ["helm", "template", release, str(chart), "--namespace=kube-system", f"--kube-version={kubernetes}"]
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    except FileNotFoundError:
        fix = "Put helm on this machine's PATH, or name a rendered manifest in HAMI_MANIFEST."
        raise Problem("helm-missing", "HAMi comes only as a chart, and Helm is not installed here.", fix=fix) from None
    if done.returncode:
        raise manifests.invalid(chart, done.stderr.decode(errors="replace")[-400:])
    return done.stdout
