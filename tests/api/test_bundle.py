"""Makes bundles with the real apt, dnf, skopeo and pip, from the lab's sources served on loopback."""

import contextlib
import json
import os
import shlex
import subprocess
import sys
import tarfile
from urllib.parse import quote

import pytest

from lab import hub, vendors
from lab.cache import sh
from lab.images import images
from lab.keys import keys
from lab.network import REGISTRY_LOGIN
from lab.oci import free_port, wait_for_port
from lab.registry import registry_command
from provision.cluster.plugins.plugin_utils.artifacts.downloads import sha256
from tests.bundles import packing
from tests.support import errors, need, parsed

#: Prints the largest resident size among a command's processes, in KiB.
MEASURE = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr); sys.exit(status)"
)


@contextlib.contextmanager
def serving(command_for):
    port = free_port()
    with subprocess.Popen(command_for(port), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for_port(port)
            yield f"127.0.0.1:{port}"
        finally:
            server.terminate()


def registry(folder, storage, login=None):
    return serving(
        lambda port: registry_command(folder / f"{port}.json", storage, {"addr": f"127.0.0.1:{port}"}, login)
    )


class Site:
    def __init__(self, folder, files, registry):
        self.folder, self.files = folder, f"http://{files}"
        self.keys = {"MASTERS": "198.51.100.11", "K8S_VERSION": "1.34.3", "FILE_MIRROR": self.files}
        self.keys |= {"IMAGE_REGISTRY": registry, "INSECURE_REGISTRIES": registry}
        self.keys |= {"PACKAGE_MIRROR": f"{self.files}/k8s/v1.34"}
        # Its mirror has no TLS.
        unpinned = [keys() / "Release.key", keys() / "Expired.key", *vendors.ascend().iterdir()]
        self.keys["CHECKSUMS"] = ",".join(sha256(path) for path in unpinned if path.is_file())

    def run(self, line, environ=(), **keys):
        (self.folder / "env.conf").write_text(
            "".join(f"{key}={shlex.quote(value)}\n" for key, value in (self.keys | keys).items())
        )
        command = [sys.executable, "-c", MEASURE, sys.executable, "-m", "provision", *shlex.split(line), "--json"]
        own = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        done = subprocess.run(command, cwd=self.folder, env=own | dict(environ), capture_output=True, text=True)
        assert int(done.stderr.split()[-1]) < 300 << 10
        return parsed(done)

    def create(self, name, repository, options="", **keys):
        own, index = packing(f"{self.files}/{repository}")
        return self.run(f"bundle create {name} {own} {options}", index, **keys)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    need(vendors.available(), "The vendors' real manifests")
    folder = tmp_path_factory.mktemp("site")
    server = [sys.executable, "-m", "http.server", "--bind=127.0.0.1", f"--directory={hub.publish(folder / 'files')}"]
    with serving(lambda port: [*server, str(port)]) as files, registry(folder, images()) as address:
        yield Site(folder, files, address)


@pytest.fixture(scope="module")
def created(site):
    return site.create("all.bundle", "debian/ ./", "--platform debian-12/amd64").expect(0)


def names(path):
    with tarfile.open(path) as archive:
        return archive.getnames()


def test_it_is_larger_than_our_memory_and_standard_tools_read_it(site, created, tmp_path):
    assert created.document["bundle"]["bytes"] > 600 << 20
    assert site.run("bundle verify all.bundle").expect(0).document["bundle"] == created.document["bundle"]
    sh("tar", "-xf", site.folder / "all.bundle", cwd=tmp_path)
    sh("sha256sum", "--check", "--quiet", "SHA256SUMS", cwd=tmp_path)
    inspected = sh("skopeo", "inspect", "oci:images:registry.k8s.io/pause:3.10.1", cwd=tmp_path)
    assert json.loads(inspected)["Architecture"] == "amd64"
    listed = (tmp_path / "packages/debian-12/amd64/Packages").read_text()
    assert "Package: libc6\n" in listed and "Package: chrony\n" in listed
    sh("rm", "-r", *tmp_path.iterdir())


def test_an_existing_file_is_left_alone(site, created):
    site.create("all.bundle", "debian/ ./").expect(2)


def test_dnf_gathers_for_another_system(site):
    site.create("rpm.bundle", "rpm/", "--platform openEuler-24.03/x86_64", ACCELERATOR="none").expect(0)
    files = [name.rpartition("/")[2] for name in names(site.folder / "rpm.bundle") if name.endswith(".rpm")]
    (site.folder / "rpm.bundle").unlink()
    assert {name.rpartition("-")[0] for name in files} == {
        *(f"{name}-1.34.3" for name in ("kubelet", "kubeadm", "kubectl", "cri-tools")),
        *("kubernetes-cni-1.7.1", "iptables-1.8.9", "util-linux-2.39.1"),
        *("containerd-1.6.22", "chrony-4.3"),
    }


@pytest.mark.parametrize(
    ("repository", "platform", "complaint"),
    [("debian/ ./", "debian-12/amd64", "NO_PUBKEY"), ("rpm/", "openeuler-24.03/amd64", "GPG check FAILED")],
)
def test_packages_that_the_key_does_not_prove_leave_no_bundle(site, repository, platform, complaint):
    options = f"--platform {platform} --keyring /etc/apt/trusted.gpg.d/debian-archive-bookworm-stable.asc"
    run = site.create("forged.bundle", repository, options, ACCELERATOR="none")
    assert complaint in run.expect(1).findings(id="bundle-failed")[0]["evidence"]
    assert not [path for path in site.folder.iterdir() if "forged" in path.name or path.name.startswith(".bundle")]


def test_push_fills_a_private_registry_under_the_names_that_nodes_ask_for(site, tmp_path):
    site.create("small.bundle", "debian/ ./", "--platform debian-12/amd64", ACCELERATOR="none").expect(0)
    with registry(site.folder, tmp_path, REGISTRY_LOGIN) as private:
        keys = {"IMAGE_REGISTRY": f"{private}/site", "INSECURE_REGISTRIES": private, "ACCELERATOR": "none"}
        assert errors(site.run("bundle push small.bundle", **keys)) == [("", "bundle-failed")]
        login = f"{REGISTRY_LOGIN[0]}:{quote(REGISTRY_LOGIN[1])}@{private}"
        pushed = site.run("bundle push small.bundle", REGISTRY_LOGINS=login, **keys).expect(0)
        asked = [image["sources"][0] for image in site.run("images", **keys).document["images"]]
        assert [change["target"] for change in pushed.changes("done")] == asked
        access = ["--tls-verify=false", f"--creds={':'.join(REGISTRY_LOGIN)}"]
        assert json.loads(sh("skopeo", "inspect", *access, f"docker://{private}/site/coredns:v1.12.1"))["Os"] == "linux"
    assert "r3g" not in pushed.printed
