"""What a node is asked about its runtime's settings. The programs here are stand-ins."""

import json
from pathlib import Path

import pytest

from provision.cluster.plugins.module_utils.linux.named_paths import line_of
from provision.cluster.plugins.module_utils.runtime import containerd_rehearsal, cri, docker_rehearsal, runtime_programs
from tests.unit.node.states import bare, running

#: A stand-in for dockerd 23 and later, in the words of moby's daemon/config/config.go.
VALIDATOR = """echo "$@" > arguments; cat > draft
grep -q graph draft || { echo 'configuration OK' >&2; exit 0; }
echo "unable to configure the Docker daemon with file /dev/stdin: the following directives don't match any \
configuration option: graph" >&2; exit 1"""


def ask_docker(document, version, command=(), **changes):
    state = bare("docker", text=json.dumps(document), version=version, **changes)
    return docker_rehearsal.observe(state, list(command), {})


def test_the_validator_gets_the_units_flags_and_nothing_that_it_would_act_on(tool, tmp_path):
    program = tool("dockerd", VALIDATOR)
    document = {"userns-remap": "default", "default-runtime": "ascend", "mtu": 1450}
    assert ask_docker(document, [28, 5], [program, "-H", "fd://"])["rejection"] == ""
    assert (tmp_path / "arguments").read_text() == "--validate -H fd:// --config-file=/dev/stdin\n"
    assert json.loads((tmp_path / "draft").read_text()) == {"mtu": 1450}
    ask_docker({}, [28, 5], [program, "--validate=false"])
    assert (tmp_path / "arguments").read_text() == "--validate --config-file=/dev/stdin\n"
    assert ask_docker({"graph": "/data"}, [28, 5])["rejection"].startswith("the following directives")


def test_an_older_docker_is_asked_only_about_options_that_moby_lacks(tool, tmp_path):
    tool("dockerd", "echo $@ > arguments; printf '  -D, --debug   x\\n      --hook-spec string  y\\n'")
    assert (ask_docker({"debug": True}, [18, 9])["own_options"], (tmp_path / "arguments").exists()) == ([], False)
    assert ask_docker({"hook-spec": "/x", "typo": 1}, [18, 9])["own_options"] == ["hook-spec"]
    assert (tmp_path / "arguments").read_text() == "--help\n"


def test_what_daemon_json_names_is_looked_for(tool, tmp_path):
    (tmp_path / "plain").touch()
    paths = {"there": tool("rt", ""), "plain": f"{tmp_path}/plain", "gone": f"{tmp_path}/gone"}
    document = {"runtimes": {name: {"path": path} for name, path in paths.items()}, "seccomp-profile": str(tmp_path)}
    assert ask_docker(document | {"bridge": "lo", "tlscert": "/unused/without/tls"}, [])["missing"] == {
        paths["plain"]: "is not executable",
        paths["gone"]: "does not exist",
        str(tmp_path): "is a folder",
    }


def test_imports_are_followed_in_containerds_order(tmp_path):
    (tmp_path / "conf.d").mkdir()
    (tmp_path / "conf.d/a.toml").write_text('imports = ["../deep.toml", "../config.toml"]')
    text = 'imports = [\n"conf.d/*.toml",\n# "old.toml",\n"gone.toml"]\n'
    found = containerd_rehearsal.imports(f"{tmp_path}/config.toml", text)
    assert [(Path(one["path"]).name, one["text"] is None) for one in found] == [
        ("a.toml", False),
        ("gone.toml", True),
        ("deep.toml", True),
    ]


@pytest.mark.parametrize(("newer", "said"), [(True, "containerd: failed to unmarshal TOML"), (False, "")])
def test_containerd_is_asked_unless_it_runs_from_this_file(tool, newer, said):
    program = tool("containerd", "echo 'containerd: failed to unmarshal TOML' >&2; exit 1")
    state = bare("containerd", text="", version=[1, 7], service=running("containerd"), newer_than_daemon=newer)
    assert containerd_rehearsal.observe(state, program, {})["rejection"] == said


def test_what_config_toml_names_is_looked_for(tool, tmp_path):
    tool("containerd-shim-kata-v2", "")
    text = """a = {runtime_type = "io.containerd.kata.v2", options = {BinaryName = 'gone'}}
    runtime_type = "io.containerd.runsc.v1"\nbase_runtime_spec = ""\n"""
    state = bare("containerd", text=text, hosts={f"{tmp_path}/hosts.toml": 'client = [["a.crt", "a.key"]]\nx = "y"'})
    missing = containerd_rehearsal.observe(state, f"{tmp_path}/containerd", {"PATH": "/nowhere"})["missing"]
    assert set(missing) == {"gone", "containerd-shim-runsc-v1", f"{tmp_path}/a.crt", f"{tmp_path}/a.key"}


def test_runc_and_the_shim_are_those_on_the_services_path(tool, tmp_path):
    (tmp_path / "local").mkdir()
    tool("runc", "echo 'runc version 1.1.5+ds1'; echo 'spec: 1.0.2-dev'")
    tool("containerd-shim-runc-v2", "exit 3")
    packaged = runtime_programs.observe(f"{tmp_path}/containerd", {"PATH": str(tmp_path)})
    assert (packaged["runc"][0]["version"], packaged["has_shim"], packaged["foreign_shim"]) == ("1.1.5+ds1", True, None)
    Path(tool("local/runc", "")).write_bytes(b"\x7fELF for another machine")
    tool("local/containerd-shim-runc-v2", "printf 'containerd-shim-runc-v2:\\n  Version:  v2.1.4\\n'")
    found = runtime_programs.observe(f"{tmp_path}/containerd", {"PATH": f"{tmp_path}/local:{tmp_path}"})
    assert ["Exec format error" in one["error"] for one in found["runc"]] == [True, False]
    assert found["foreign_shim"]["version"] == "2.1.4"


def test_each_plugins_reason_is_read(monkeypatch):
    """The fields are those of containerd's introspection.proto, and of google.rpc.Status."""
    failed = cri._field(1, b"io.containerd.grpc.v1") + cri._field(2, b"cri") + cri._field(3, b"needs")
    failed += cri._field(7, b"\x08\x02" + cri._field(2, b"too many open files"))
    sound = cri._field(1, b"io.containerd.snapshotter.v1") + cri._field(2, b"native")
    monkeypatch.setattr(cri, "_ask", lambda method: cri._field(1, failed) + cri._field(1, sound))
    assert cri.plugins() == {
        "io.containerd.grpc.v1.cri": "too many open files",
        "io.containerd.snapshotter.v1.native": "",
    }


def test_a_line_is_found_by_whole_words_in_order():
    assert line_of("# b\nb = 1\nab = 2\n[a]\nb_c = 3\nb = 4", "a", "b") == 6
