"""The maintainer's refresh, on a copy of the catalogue, against a stand-in for upstream on loopback."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from provision import catalogue
from provision.catalogue.refresh import kubernetes, pins, refresh
from provision.catalogue.refresh.tables import Tables
from provision.catalogue.refresh.upstream import Upstream

CONSTANTS = """package constants

const (
	// MinExternalEtcdVersion indicates minimum external etcd version which kubeadm supports
	MinExternalEtcdVersion = "3.4.13-4"
	DefaultEtcdVersion = "{default}"
	CoreDNSVersion = "{coredns}"
	PauseVersion = "{pause}"
)

var (
	SupportedEtcdVersion = map[uint8]string{{
		1{minor}: "3.3.17-0",
		{minor}: "{etcd}",
	}}
)
"""
TAGS = {"pause": "3.11", "coredns": "v1.99.0", "etcd": "3.9.0-0"}


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


class StandIn:
    """Upstream's files by host and path, at first in full agreement with the copy of the catalogue."""

    def __init__(self, root, folder, url):
        self.root, self.folder, self.url, self.dates = root, folder, url, {}
        tables = Tables(folder)
        for pin in pins.listed(tables):
            self.released(pin.repository or "nobody/nothing", pin.version)
            for place, address in pin.files.items():
                tables.set_text(place, self.put(address, f"the file at {address}"))
        for section, minor in kubernetes.entries(tables):
            entry = tables.get(("kubernetes", section, minor))
            for patch in range(entry["newest"] + 1):
                release = catalogue.release(f"{minor}.{patch}")
                self.kubernetes(
                    f"{minor}.{patch}", **({name: getattr(release, name) for name in TAGS} if release else {})
                )
            self.ends(minor, entry["end_of_life"])
        tables.save()
        assert self.refresh().failures == []

    def put(self, address, text):
        (self.root / address).parent.mkdir(parents=True, exist_ok=True)
        (self.root / address).write_text(text)
        return hashlib.sha256(text.encode()).hexdigest()

    def released(self, repository, *versions, candidates=()):
        listed = [
            {"tag_name": f"v{version}", "draft": False, "prerelease": version in candidates} for version in versions
        ]
        self.put(f"api.github.com/repos/{repository}/releases", json.dumps(listed))

    def kubernetes(self, version, **tags):
        minor, tags = version.rpartition(".")[0], TAGS | tags
        text = CONSTANTS.format(minor=minor[2:], default=tags.pop("default", tags["etcd"]), **tags)
        self.put(kubernetes.CONSTANTS.format(version=version), text)
        self.put(f"dl.k8s.io/release/stable-{minor}.txt", f"v{version}")
        self.put("dl.k8s.io/release/stable.txt", f"v{version}")

    def ends(self, minor, date):
        """The website quotes its values in one file, and has not always done so in the other."""
        self.dates[minor] = date
        ended = [
            f'- endOfLifeDate: "{day}"\n  release: "{name}"\n' for name, day in self.dates.items() if name < "1.29"
        ]
        planned = [f"- release: {name}\n  endOfLifeDate: {day}\n" for name, day in self.dates.items() if name >= "1.29"]
        self.put(kubernetes.DATES.format(name="eol"), "---\nbranches:\n" + "".join(ended))
        self.put(kubernetes.DATES.format(name="schedule"), "---\nschedules:\n" + "".join(planned))

    def refresh(self):
        return refresh(self.folder, Upstream(self.url))

    def get(self, *place):
        return Tables(self.folder).get(place)

    def pin(self, name):
        return [pin for pin in pins.listed(Tables(self.folder)) if pin.name == name][-1]

    @property
    def texts(self):
        return Tables(self.folder).texts


@pytest.fixture
def upstream(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    shutil.copytree(Path(catalogue.__file__).parent, tmp_path / "catalogue")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path / "upstream")) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield StandIn(tmp_path / "upstream", tmp_path / "catalogue", f"http://127.0.0.1:{http.server_port}")
        http.shutdown()


def next_patch(version):
    series, _, patch = version.rpartition(".")
    return f"{series}.{int(patch) + 1}"


def command(upstream):
    words = ["-m", "provision.catalogue.refresh", "--folder", upstream.folder, "--mirror", upstream.url]
    return subprocess.run([sys.executable, *words], capture_output=True, text=True)


def test_the_command_prints_new_patches_and_tags_and_then_has_nothing_to_do(upstream):
    old, before = upstream.get("kubernetes", "minors", "1.33"), upstream.texts
    release, newest = catalogue.release("1.33"), old["newest"]
    same = {"pause": release.pause, "coredns": release.coredns}
    upstream.kubernetes(f"1.33.{newest + 1}", **same, etcd=release.etcd)
    upstream.kubernetes(f"1.33.{newest + 2}", **same, etcd="3.5.99-0", default="3.6.0-0")
    done = command(upstream)
    assert done.returncode == 0 and f"Kubernetes 1.33: newest {newest} -> {newest + 2}" in done.stdout
    expected = old | {"newest": newest + 2, "etcd": old["etcd"] | {newest + 2: "3.5.99-0"}}
    assert upstream.get("kubernetes", "minors", "1.33") == expected
    after = upstream.texts
    assert len(set(before["kubernetes"].splitlines()) - set(after["kubernetes"].splitlines())) == 2
    assert max(map(len, after["kubernetes"].splitlines())) <= 120
    assert "Nothing changed." in command(upstream).stdout and upstream.texts == after


def test_a_wrong_tag_is_traced_back_to_the_patch_that_moved_it(upstream):
    release, old = catalogue.release("1.34"), upstream.get("kubernetes", "minors", "1.34")
    for patch in (old["newest"] - 1, old["newest"]):
        upstream.kubernetes(f"1.34.{patch}", pause=release.pause, etcd=release.etcd)
    upstream.refresh()
    assert upstream.get("kubernetes", "minors", "1.34", "coredns") == old["coredns"] | {old["newest"] - 1: "v1.99.0"}


def test_a_new_minor_is_listed_with_its_tags_and_left_to_the_maintainer(upstream):
    minor = next_patch(kubernetes.entries(Tables(upstream.folder))[-1][1])
    upstream.kubernetes(f"{minor}.0")
    upstream.ends(minor, "2031-06-28")
    report, entry = upstream.refresh(), upstream.get("kubernetes", "later", minor)
    assert (str(entry["end_of_life"]), entry["pause"], entry["etcd"]) == ("2031-06-28", "3.11", {0: "3.9.0-0"})
    assert any(minor in line and "Calico" in line for line in report.news)


def test_calico_follows_its_series_except_the_guides(upstream):
    old = upstream.pin("Calico").version
    new = next_patch(old)
    upstream.released("projectcalico/calico", "3.24.6", new, next_patch(new), "3.99.0", candidates=[next_patch(new)])
    checksum = upstream.put(catalogue.table("calico")["manifest"].format(version=new), "kind: DaemonSet")
    with_typha = upstream.put(catalogue.table("calico")["typha_manifest"].format(version=new), "kind: Deployment")
    report, known = upstream.refresh(), upstream.get("calico", "releases")
    assert known[new]["sha256"] == checksum and old not in known and "3.24.5" in known
    assert known[new]["typha_sha256"] == with_typha
    assert {entry["calico"] for entry in upstream.get("kubernetes", "minors").values()} == set(known)
    assert f"Calico: 3.99.0 is out, and the catalogue ends at {new}" in report.news


def test_a_new_manifest_brings_its_images_tags(upstream):
    pin = upstream.pin("nfs")
    new = next_patch(pin.version)
    upstream.released(pin.repository, new)
    manifest = f"- image: registry.k8s.io/sig-storage/nfsplugin:v{new}\n  image: 'x.io/csi-resizer:v9.0.0'\n"
    for address in pin.files.values():
        checksum = upstream.put(address.replace(pin.version, new), manifest)
    upstream.refresh()
    entry = upstream.get("storage", "nfs")
    assert set(entry["manifests"].values()) == {checksum} and entry["folder"].count(new) == 2
    assert entry["node_images"]["nfsplugin"].endswith(f":v{new}")
    assert entry["master_images"]["csi-resizer"] == "registry.k8s.io/sig-storage/csi-resizer:v9.0.0"


def test_the_dcgm_exporter_follows_both_parts_of_its_version(upstream):
    pin = upstream.pin("The DCGM exporter")
    new = next_patch(pin.version)
    upstream.released(pin.repository, new, "9.0.0-9.1.0")
    (address,) = pin.files.values()
    checksum = upstream.put(address.replace(pin.version, new), f'- image: "nvcr.io/k8s/dcgm-exporter:{new}-ubi9"')
    report, entry = upstream.refresh(), upstream.get("addons", "dcgm_exporter")
    assert (entry["sha256"], entry["images"]["dcgm-exporter"].partition(":")[2]) == (checksum, f"{new}-ubi9")
    assert f"/{new}/" in entry["manifest"] and any("9.0.0-9.1.0 is out" in line for line in report.news)


def test_what_cannot_be_trusted_or_read_whole_is_left_as_it_was(upstream):
    before, shim = upstream.texts, upstream.pin("cri_dockerd")
    # A release without its files, a file that changed under its name, and a portal's page in place of a version.
    upstream.released(shim.repository, next_patch(shim.version))
    upstream.put(*upstream.pin("HAMi").files.values(), "another chart")
    upstream.put("dl.k8s.io/release/stable-1.34.txt", "<html>Please log in</html>")
    done = command(upstream)
    failed = [line.split(":")[0].strip() for line in done.stdout.partition("Failed:\n")[2].splitlines()[:-1]]
    assert (done.returncode, failed) == (1, ["Kubernetes 1.34", "HAMi", "cri_dockerd"])
    assert upstream.texts == before
