"""provision as users get it, outside the checkout: a wheel, a git URL, and the collection with plain Ansible."""

import subprocess
import sys

import pytest

from lab import nodes
from lab.cache import CHECKOUT, sh
from lab.network import WORK, inside
from tests.cluster.drifts import is_ready
from tests.support import lab, provision

#: Each of these would stop a run that took it.
HOSTILE = "[defaults]\nstrategy = none\nstdout_callback = none\n[ssh_connection]\nssh_executable = false\n"


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """The wheel is built from the sdist, so both are tried."""
    folder = tmp_path_factory.mktemp("installed")
    for name in ("tools", "wheel"):
        sh(sys.executable, "-m", "venv", folder / name)
    sh(folder / "tools/bin/pip", "install", "build", "pipx")
    sh(folder / "tools/bin/python", "-m", "build", f"--outdir={folder}/dist", CHECKOUT)
    sh(folder / "wheel/bin/pip", "install", next(folder.glob("dist/*.whl")))
    homes = {f"PIPX_{name}": str(folder / name.lower()) for name in ("HOME", "BIN_DIR", "MAN_DIR")}
    revision = sh("git", "rev-parse", "HEAD", cwd=CHECKOUT).strip()
    sh(folder / "tools/bin/pipx", "install", f"git+{CHECKOUT.as_uri()}@{revision}", env=homes)
    return {"wheel": folder / "wheel/bin/provision", "git": folder / "bin_dir/provision"}


@pytest.fixture(autouse=True)
def _bare_nodes():
    lab("up", "--workers", "cpu")
    yield
    lab("down")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_provision_builds_a_cluster_whatever_the_users_ansible_cfg(
    programs, source, tmp_path, monkeypatch
):
    for path in (tmp_path / "ansible.cfg", WORK / "home/.ansible.cfg"):
        path.write_text(HOSTILE)
    monkeypatch.chdir(tmp_path)
    theirs = {"ANSIBLE_CONFIG": str(tmp_path / "ansible.cfg"), "ANSIBLE_STRATEGY": "none", "PATH": "/usr/sbin:/usr/bin"}
    assert sh(programs[source], "--version").startswith("provision 0.")
    provision("apply", program=programs[source], **theirs).expect(0)
    assert is_ready("w1")


def test_the_collection_builds_the_same_cluster(tmp_path):
    def ansible(*command):
        environment = nodes.environment() | {"ANSIBLE_COLLECTIONS_PATH": str(tmp_path), "ANSIBLE_PIPELINING": "true"}
        done = subprocess.run(inside(*command), cwd=tmp_path, env=environment, input="", capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-2000:]

    ansible("ansible-galaxy", "collection", "build", CHECKOUT)
    ansible("ansible-galaxy", "collection", "install", next(tmp_path.glob("*.tar.gz")))
    (tmp_path / "hosts.yml").write_text(provision("inventory --resolve").expect(0).document["yaml"])
    ansible("ansible-playbook", "--inventory=hosts.yml", "provision.cluster.apply")
    assert provision("plan").expect(0).changes() == []
