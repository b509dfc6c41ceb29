import hashlib
import os
import stat
import subprocess

import pytest

from provision.store.workspace import LOGS_KEPT, Workspace


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("SUDO_USER", raising=False)
    made = Workspace(tmp_path / "env.conf", "master")
    made.replace_kubeconfig("ours")
    return made


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_everything_in_it_is_private(workspace):
    assert mode(workspace.folder) == 0o700
    assert sorted(map(mode, workspace.folder.rglob("*"))) == [0o600, 0o600, 0o600, 0o700]


def test_an_open_folder_is_closed_again(workspace, tmp_path):
    workspace.folder.chmod(0o755)
    assert mode(Workspace(tmp_path / "env.conf", "plan").folder) == 0o700


def test_a_run_that_starts_at_the_same_moment_may_make_each_folder_first(tmp_path, monkeypatch):
    make = os.mkdir

    def second_to_make(path, permissions):
        make(path, permissions)
        make(path, permissions)

    monkeypatch.setattr(os, "mkdir", second_to_make)
    folder = Workspace(tmp_path / "env.conf", "apply").folder
    assert (mode(folder), len(list(folder.glob("logs/*-apply.log")))) == (0o700, 1)


def test_a_file_in_the_folders_place_is_refused_and_kept(tmp_path):
    (tmp_path / ".provision").write_text("theirs")
    with pytest.raises(FileExistsError):
        Workspace(tmp_path / "env.conf", "apply")
    assert (tmp_path / ".provision").read_text() == "theirs"


def test_storing_replaces_the_file_even_after_a_killed_run(workspace):
    (workspace.folder / f".kubeconfig.{os.getpid()}").write_text("half")
    workspace.replace_kubeconfig("newer")
    assert workspace.has_kubeconfig(hashlib.sha256(b"newer").hexdigest())
    assert not workspace.has_kubeconfig(hashlib.sha256(b"ours").hexdigest())


def test_the_oldest_logs_go(workspace, tmp_path):
    for number in range(LOGS_KEPT):
        (workspace.folder / f"logs/2000-{number:03}.log").touch()
    Workspace(tmp_path / "env.conf", "plan")
    names = sorted(path.name for path in workspace.folder.glob("logs/*"))
    assert (len(names), names[0]) == (LOGS_KEPT, "2000-002.log")


def test_a_user_without_a_kubeconfig_gets_ours(workspace, tmp_path):
    default = tmp_path / ".kube/config"
    assert workspace.offer_kubeconfig() == workspace.offer_kubeconfig() == default
    assert (default.read_text(), mode(default), mode(default.parent)) == ("ours", 0o600, 0o700)


def test_another_kubeconfig_is_never_overwritten(workspace, tmp_path):
    (tmp_path / ".kube").mkdir()
    (tmp_path / ".kube/config").write_text("theirs")
    assert workspace.offer_kubeconfig() == workspace.kubeconfig
    assert (tmp_path / ".kube/config").read_text() == "theirs"


def test_nothing_is_written_through_a_dangling_link(workspace, tmp_path):
    (tmp_path / ".kube").mkdir()
    (tmp_path / ".kube/config").symlink_to(tmp_path / "elsewhere")
    assert workspace.offer_kubeconfig() == workspace.kubeconfig
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize("rules", [None, "", "logs\n"])
def test_git_takes_nothing_from_a_folder_that_an_earlier_release_made(tmp_path, rules):
    (tmp_path / ".provision/logs").mkdir(parents=True)
    for name in ("env.conf", ".provision/kubeconfig"):
        (tmp_path / name).write_text("text")
    if rules is not None:
        (tmp_path / ".provision/.gitignore").write_text(rules)
    Workspace(tmp_path / "env.conf", "plan")
    script = "git init -q && git add --all && git ls-files"
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    assert subprocess.check_output(["sh", "-c", script], cwd=tmp_path, env=environment, text=True) == "env.conf\n"
