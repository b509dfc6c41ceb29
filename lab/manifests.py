"""Upstream manifests, for the hub's file server."""

import shutil
import urllib.request
from pathlib import Path

from lab.cache import CACHE, CHECKOUT, LAB

CALICO = {"1.23": "3.24.5", "1.34": "3.32.1"}
MINIMAL_CALICO = LAB / "packaging/minimal-calico.yaml"


def calico_path(minor: str) -> str:
    return f"projectcalico/calico/v{CALICO[minor]}/manifests/calico.yaml"


def calico(minor: str) -> Path | None:
    """Calico's real manifest, from a copy beside the checkout or from upstream; None when neither is there."""
    kept = CACHE / "upstream" / calico_path(minor)
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        nearby = CHECKOUT.parent / f"shared/upstream/calico/v{CALICO[minor]}/calico.yaml"
        if nearby.exists():
            shutil.copyfile(nearby, kept)
        else:
            try:
                url = f"https://raw.githubusercontent.com/{calico_path(minor)}"
                with urllib.request.urlopen(url, timeout=20) as answer:
                    kept.write_bytes(answer.read())
            except OSError:
                return None
    return kept
