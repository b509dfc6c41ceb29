"""Only what ends before a node is contacted: with a valid env.conf, only a plain `inventory` or `images` runs."""

import datetime
import importlib.metadata
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from provision.cli import app
from provision.cluster.plugins.module_utils.host import facts
from provision.config import load
from provision.transport.runner import Runner
from tests.unit.driver.fleets import pci

COMMANDS = [command.callback.__name__ for command in app.registered_commands]
FLEET = "MASTERS=m1=198.51.100.11\nWORKERS=198.51.100.21-22\nHTTP_PROXY='http://me:hunter2@proxy.example.com:3128'\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name == "ENV_FILE" or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("SUDO_USER", raising=False)


def run(*words, **environ):
    return CliRunner().invoke(app, words, env=environ, catch_exceptions=False)


def test_help_lists_every_command():
    result = run("--help")
    assert result.exit_code == 0
    assert [line.split()[0] for line in result.stdout.partition("Commands:\n")[2].splitlines()] == COMMANDS


def test_help_does_not_import_the_work():
    program = "import sys, provision.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"provision.engine", "provision.config", "provision.features", "ansible_runner"} & set(loaded)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_commands_summary_fits_its_line_in_the_help(command):
    (line,) = [line for line in run("--help", COLUMNS="80").stdout.splitlines() if line.startswith(f"  {command} ")]
    assert not line.endswith("...")
    assert run(command, "--help").exit_code == 0


@pytest.mark.parametrize(
    "line", ["plan --yes", "status --limit w1", "restore old.zip --limit w1", "init --allow selinux"]
)
def test_a_command_refuses_an_option_that_it_would_ignore(line):
    result = run(*line.split())
    assert (result.exit_code, "No such option" in result.stderr) == (2, True)


def test_bash_completes_commands():
    typed = {"_PROVISION_COMPLETE": "complete_bash", "COMP_WORDS": "provision re", "COMP_CWORD": "1"}
    done = subprocess.run([Path(sys.executable).with_name("provision")], env=os.environ | typed, capture_output=True)
    assert done.stdout.split() == [b"remove", b"reset", b"restore"]


@pytest.mark.parametrize("words", [["remove"], ["backup"], ["restore"], ["certs", "rotate"]])
def test_a_command_without_its_word_is_bad_usage(words):
    assert json.loads(run(*words, "--json").stdout)["findings"][0]["message"] == f"That is not a form of `{words[0]}`."


def test_version():
    assert run("--version").stdout == f"provision {importlib.metadata.version('provision')}\n"


@pytest.mark.parametrize("words", [["destroy"], ["inventory", "--nope"], ["inventory", "--join", "x"], ["init", "-c"]])
def test_bad_usage_is_exit_2(words):
    assert run(*words).exit_code == 2


def test_bad_usage_is_one_document_with_json():
    done = subprocess.run([sys.executable, "-m", "provision", "inventory", "--nope", "--json"], capture_output=True)
    document = json.loads(done.stdout)
    assert (done.returncode, document["ok"], document["findings"][0]["id"], done.stderr) == (2, False, "usage", b"")


@pytest.mark.parametrize("command", [name for name in COMMANDS if name not in ("init", "explain", "monitoring")])
def test_a_bad_env_conf_is_exit_2_with_its_line_and_leaves_nothing(tmp_path, command):
    (tmp_path / "env.conf").write_text('# The sample\nHOST_IP="xxx.xxx.xxx.xxx"\n')
    words = {"bundle": ["create", "new.bundle"], "remove": ["w1"], "backup": ["new.zip"], "restore": ["old.zip"]}
    words["maintain"] = ["w1", "--end"]
    result = run(command, *words.get(command, []), "--json")
    document = json.loads(result.stdout)
    assert (result.exit_code, document["command"], document["ok"], document["nodes"]) == (2, command, False, [])
    assert document["findings"][0]["message"].startswith("env.conf line 2: HOST_IP")
    assert os.listdir(tmp_path) == ["env.conf"]


def test_a_missing_env_conf_points_to_init():
    result = run("inventory")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "provision init" in result.stderr


def test_an_unknown_kind_of_consent_is_bad_usage(tmp_path):
    (tmp_path / "env.conf").write_text(FLEET)
    result = run("images", "--allow", "firewall,reboot", "--json")
    assert result.exit_code == 2
    assert [one["message"] for one in json.loads(result.stdout)["findings"]] == ["--allow has no kind reboot."]


def test_inventory_keeps_warnings_and_secrets_out_of_its_output(tmp_path):
    (tmp_path / "env.conf").write_text(FLEET + "COLOUR=blue\n")
    result = run("inventory")
    assert (result.exit_code, result.stdout.splitlines()[0]) == (0, "all:")
    assert "COLOUR" in result.stderr and "COLOUR" not in result.stdout
    assert "hunter2" not in result.stdout + result.stderr


@pytest.mark.parametrize(("words", "master"), [([], "by-variable"), (["-c", "by-option"], "by-option")])
def test_the_option_beats_env_file_which_beats_the_default(tmp_path, words, master):
    for name in ("env.conf", "by-variable", "by-option"):
        (tmp_path / name).write_text(f"MASTERS={name}=198.51.100.11\n")
    document = json.loads(run("inventory", "--json", *words, ENV_FILE="by-variable").stdout)
    assert list(document["inventory"]["all"]["children"]["masters"]["hosts"]) == [master]


def test_init_writes_a_private_file_that_loads(tmp_path):
    assert run("init", https_proxy="http://me:pa$s@proxy.example.com:3128").exit_code == 0
    path = tmp_path / "env.conf"
    assert path.stat().st_mode & 0o777 == 0o600
    # This machine may have no address for init to fill in.
    path.write_text(path.read_text() + "MASTERS=198.51.100.11\n")
    config = load(path, {})
    assert config.https_proxy == "http://me:pa%24s@proxy.example.com:3128"


@pytest.mark.parametrize(
    ("devices", "minor", "said"),
    [
        ([], "1.35", "If any server has Ascend NPUs"),
        ([pci("19e5", "120000", "d802")], "1.34", "no more security fixes"),
    ],
)
def test_init_writes_an_ended_release_only_for_npus(tmp_path, monkeypatch, devices, minor, said):
    monkeypatch.setattr(facts, "pci_devices", lambda: devices)
    today = SimpleNamespace(today=lambda: datetime.date(2026, 12, 30))
    monkeypatch.setattr("provision.commands.init.datetime", SimpleNamespace(date=today))
    printed = " ".join(run("init").output.split())
    assert f"K8S_VERSION={minor}" in (tmp_path / "env.conf").read_text().replace("'", "").splitlines()
    assert said in printed


def test_a_join_line_can_come_from_standard_input(monkeypatch):
    given = []
    monkeypatch.setattr("provision.commands.running.execute", lambda _, options: given.append(options.join) or 0)
    CliRunner().invoke(app, ["worker", "--join", "-"], input="kubeadm join 198.51.100.11:6443\n")
    assert given == ["kubeadm join 198.51.100.11:6443"]


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "env.conf").write_text("mine")
    assert (run("init").exit_code, (tmp_path / "env.conf").read_text()) == (2, "mine")


def test_images_lists_each_image_with_its_sources_in_order(tmp_path):
    (tmp_path / "env.conf").write_text(FLEET + "K8S_VERSION=1.34.3\nACCELERATOR=none\n")
    listed = {one["image"]: one for one in json.loads(run("images", "--json").stdout)["images"]}
    assert {one["part"] for one in listed.values()} == {"kubernetes", "calico", "rdma_plugin", "verify"}
    assert listed["registry.k8s.io/coredns/coredns:v1.12.1"]["sources"] == [
        "registry.k8s.io/coredns/coredns:v1.12.1",
        "registry.cn-hangzhou.aliyuncs.com/google_containers/coredns:v1.12.1",
        "m.daocloud.io/registry.k8s.io/coredns/coredns:v1.12.1",
        "swr.cn-north-4.myhuaweicloud.com/ddn-k8s/registry.k8s.io/coredns/coredns:v1.12.1",
    ]
    assert "FROM, IN ORDER" in run("images").stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("bundle", "not a form"),
        ("bundle create", "not a form"),
        ("bundle unpack x", "not a form"),
        ("images load", "not a form"),
        ("images verify x", "not a form"),
        ("bundle create env.conf", "exists already"),
        ("bundle create x --platform debian-12/riscv64", "--platform"),
        ("bundle create x --platform debian-12/arm64,rocky-9/arm64 --keyring env.conf", "one system"),
        ("bundle push x", "no registry"),
        ("images load ./absent.tar", "no file"),
        ("images load env.conf", "not an archive"),
    ],
)
def test_a_wrong_form_of_bundle_or_images_is_bad_usage(tmp_path, monkeypatch, line, cause):
    monkeypatch.setattr(Runner, "connect", lambda *_: pytest.fail("a node was contacted"))
    (tmp_path / "env.conf").write_text(FLEET)
    result = run(*line.split(), "--json")
    (finding,) = json.loads(result.stdout)["findings"]
    assert (result.exit_code, finding["id"]) == (2, "usage") and cause in finding["message"]


def test_skipping_a_check_that_does_not_exist_gets_a_warning(tmp_path):
    (tmp_path / "env.conf").write_text(FLEET)
    findings = json.loads(run("images", "--skip-check", "swap-enabled,swap-enbled", "--json").stdout)["findings"]
    assert [(one["severity"], "swap-enbled" in one["message"]) for one in findings] == [("warning", True)]
