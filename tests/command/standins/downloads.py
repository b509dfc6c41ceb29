"""A stand-in for the controller's downloads, which makes each file on the spot."""

import io
import json
import tarfile
import zipfile
from pathlib import Path

from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.plugin_utils.artifacts.downloads import fetch as real_fetch
from provision.cluster.plugins.plugin_utils.artifacts.downloads import name_of
from tests.command.standins import manifests, not_simulated

_MANIFESTS = {
    "calico.yaml": manifests.calico,
    "calico-typha.yaml": manifests.calico_with_typha,
    "volcano-development.yaml": lambda: manifests.volcano(community=True),
    "nvidia-device-plugin.yml": manifests.nvidia_plugin,
    "dcgm-exporter.yaml": manifests.dcgm_exporter,
    "rdma-plugin.yaml": manifests.rdma_plugin,
    "local-path-storage.yaml": manifests.local_path,
}


def _text(objects):
    return "".join(f"---\n{json.dumps(item)}\n" for item in objects).encode()


def _content(name, member):
    packed = io.BytesIO()
    if name in _MANIFESTS:
        return _text(_MANIFESTS[name]())
    if name.startswith("metrics-server-"):
        return _text(manifests.metrics_server(name.removeprefix("metrics-server-")))
    if name.startswith("hami-"):
        return _text(manifests.hami())
    if name.endswith(".run"):
        return b"a stand-in for an installer\n"
    if name.startswith("cri-dockerd"):
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            archive.addfile(tarfile.TarInfo("cri-dockerd/cri-dockerd"), io.BytesIO())
    elif objects := member and manifests.mindcluster(member.rpartition("-v")[0]):
        with zipfile.ZipFile(packed, "w") as archive:
            archive.writestr(member, _text(objects))
    else:
        not_simulated(f"the download {name} {member}")
    return packed.getvalue()


def fetch(file, cache, *_, **__):
    """In place of `downloads.fetch`."""
    if file.get("path"):
        return Path(file["path"])
    if file["urls"][0].startswith("http:") and not (file["sha256"] or file.get("checksums")):
        # The product must refuse this without opening a connection.
        return real_fetch(file, cache, {})
    member = file.get("member", "")
    kept = Path(cache, f"{member}{name_of(file)}").expanduser()
    if not kept.exists():
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(_content(name_of(file), member))
    return kept


def render(chart, *_):
    """In place of `helm.render`. The stand-in for a chart is rendered already."""
    return chart.read_bytes()


def withhold(monkeypatch, file):
    """Make the download of one file fail."""

    def content(name, member, real=_content):
        if name == file:
            raise Problem("download-failed", "Made to fail by the test.")
        return real(name, member)

    monkeypatch.setattr(f"{__name__}._content", content)
