"""The real apt on a small system of its own in a folder, with signed repositories on loopback."""

import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from lab import keys
from provision.cluster.plugins.module_utils.core import files
from provision.cluster.plugins.module_utils.linux import apt, distribution
from tests.support import need

SYSTEM = ("etc/apt/sources.list.d", "etc/apt/preferences.d", "etc/apt/apt.conf.d", "etc/apt/keyrings")
STATE = ("var/lib/apt/lists/partial", "var/lib/dpkg/updates", "var/cache/apt/archives/partial", "var/log/apt")


class Signer:
    """One key, in an `expired` and a `renewed` copy."""

    def __init__(self):
        # gpg's socket needs a short path.
        self._scratch = tempfile.TemporaryDirectory(prefix="gpg-")
        self.folder = Path(self._scratch.name)
        keys.signing_key(self.folder)
        self.expired, self.renewed = ((self.folder / name).read_bytes() for name in ("Expired.key", "Release.key"))

    def sign(self, text):
        (self.folder / "text").write_text(text)
        return keys.gpg(self.folder, "--clearsign", "--output", "-", self.folder / "text").encode()


@pytest.fixture(scope="session")
def signer():
    need(shutil.which("gpg"), "gpg")
    return Signer()


def stanza(name, version="1.0-1", **fields):
    own = {"Package": name, "Version": version, "Architecture": "all", "Maintainer": "x", "Description": "x", **fields}
    return "".join(f"{field}: {value}\n" for field, value in own.items()) + "\n"


class AptNode:
    def __init__(self, root, server, signer):
        self.root, self.server, self.signer = root, server, signer
        for folder in SYSTEM + STATE:
            (root / folder).mkdir(parents=True)
        self.write("var/lib/dpkg/status", "")
        self.write("etc/apt/trusted.gpg.d/system.asc", signer.renewed.decode())

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)
        return self.root / path

    def has(self, name, version="1.0-1", status="install ok installed", **fields):
        with (self.root / "var/lib/dpkg/status").open("a") as stream:
            stream.write(stanza(name, version, Status=status, **fields))

    def publish(self, folder, packages):
        """Serve a flat repository. `packages` has each name's fields."""
        index, content = "", b"a package"
        for name, fields in packages.items():
            file = {"Filename": f"{name}.deb", "Size": len(content), "SHA256": hashlib.sha256(content).hexdigest()}
            index += stanza(name, **fields, **file)
            self.serve(f"{folder}/{name}.deb", content)
        listed = f" {hashlib.sha256(index.encode()).hexdigest()} {len(index)} Packages"
        self.serve(f"{folder}/Packages", index.encode())
        self.serve(f"{folder}/InRelease", self.signer.sign(f"Date: Mon, 01 Jan 2024 00:00:00 UTC\nSHA256:\n{listed}\n"))
        return f"{self.server.url}/{folder}/"

    def serve(self, path, body):
        self.server.pages[f"/{path}"] = (200, {}, body)

    def kubernetes(self, key, version="1.34.3"):
        """Serve a minor's repository with this copy of the key, and return it as a source."""
        names = ("kubelet", "kubeadm", "kubectl", "cri-tools")
        url = self.publish("v1.34", {name: {"version": f"{version}-1.1"} for name in names})
        self.serve("v1.34/Release.key", key)
        newer = [f"{self.server.url}/v1.{minor}/Release.key" for minor in (37, 36, 35)]
        place = {"url": url, "suite": "/", "key_url": f"{url}Release.key", "renewed_key_urls": newer}
        place["checksums"] = [hashlib.sha256(copy).hexdigest() for copy in (self.signer.expired, self.signer.renewed)]
        return place | {"family": "deb", "package": "kubeadm", "version": "1.34.3"}

    def update(self):
        subprocess.run([self.root.parent / "apt-get", "update"], capture_output=True, check=True)

    def tree(self):
        return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in self.root.rglob("*")}


@pytest.fixture
def node(monkeypatch, tmp_path, tool, server, signer):
    need(shutil.which("apt-get"), "apt")
    root = tmp_path / "root"
    settings = f'Dir "{root}/";\nDir::State::status "{root}/var/lib/dpkg/status";\nAPT::Sandbox::User "root";\n'
    # No test may install anything on this machine.
    (tmp_path / "apt.conf").write_text(f'{settings}Dir::Bin::dpkg "/bin/false";\n')
    for program in ("apt-get", "apt-cache", "apt-config"):
        tool(program, f'cd "$OLDPWD"; APT_CONFIG=\'{tmp_path}/apt.conf\' exec {program} "$@"')
    tool("dpkg-query", f"exec dpkg-query --admindir='{root}/var/lib/dpkg' \"$@\"")
    monkeypatch.setattr(distribution, "family", lambda: "deb")
    monkeypatch.setattr(files, "STATE", tmp_path / "state")
    for name in ("SOURCES", "SOURCE_FILE", "KEY_STEM", "PREFERENCES", "LISTS", "ARCHIVES", "DPKG"):
        monkeypatch.setattr(apt, name, f"{root}{getattr(apt, name)}")
    return AptNode(root, server, signer)
