"""Checks of the programs, files and limits that a runtime will use."""

import pytest

CRI = 'plugins."io.containerd.grpc.v1.cri"'
GONE = '{"default-runtime": "gone",\n"runtimes": {"gone": {"path": "/opt/gone/rt"}}}'
ERROR, WARNING, UNUSABLE = [("error", "w1")], [("warning", "w1")], "runtime-program-unusable"


def program(path, version="", error=""):
    return {"path": path, "version": version, "error": error}


def test_a_default_runtime_whose_program_is_gone(bare):
    state = bare.set(K8S_VERSION="1.23").run_docker("w1")
    state |= {"text": GONE, "missing": {"/opt/gone/rt": "does not exist"}}
    finding = bare.finding(UNUSABLE)
    assert (finding.severity, finding.evidence) == ("error", "/etc/docker/daemon.json, line 2")
    assert finding.message == "/opt/gone/rt, the program of the default runtime gone, does not exist."
    bare.equip("w1", "a2")
    assert bare.found(UNUSABLE) == WARNING
    state["text"] = GONE.replace('"gone"', '"ascend"')
    assert bare.found(UNUSABLE) == []


@pytest.mark.parametrize(
    ("text", "id", "expected"),
    [
        ("containerd.runtimes.runc.options.BinaryName = '/x'", UNUSABLE, ERROR),
        ("containerd.runtimes.spare.options.BinaryName = '/x'", UNUSABLE, WARNING),
        ("containerd.runtimes.spare.base_runtime_spec = '/x'", "runtime-file-missing", ERROR),
        ("registry.configs.'registry.lab:5000'.tls.ca_file = '/x'", "runtime-file-missing", ERROR),
        ("registry.configs.'other.example'.tls.ca_file = '/x'", "runtime-file-missing", WARNING),
        ("x509_key_pair_streaming.tls_key_file = '/x'", "runtime-file-missing", []),
        ("# base_runtime_spec = '/x'", "runtime-file-missing", []),
        ("[ = '/x'", "runtime-file-missing", []),
        ("containerd.snapshotter = 'overlay2'", "containerd-config-invalid", ERROR),
        ("containerd.snapshotter = 'zfs'", "containerd-config-invalid", []),
        ("containerd.snapshotter = 'nydus'\n[proxy_plugins.nydus]", "containerd-config-invalid", []),
        ("cni.conf_dir = '/var/lib/rancher/net.d'", "containerd-config-invalid", ERROR),
        ("cni.conf_dir = '/etc/cni/net.d/'", "containerd-config-invalid", []),
    ],
)
def test_what_config_toml_names(bare, text, id, expected):
    bare.w1["containerd"] |= {"text": f"version = 2\n[{CRI}]\n{text}\n", "missing": {"/x": "does not exist"}}
    assert bare.found(id) == expected


def test_a_certificate_that_a_hosts_file_names(bare):
    folder = "/etc/containerd/certs.d/registry.lab:5000"
    bare.w1["containerd"]["hosts"] = {f"{folder}/hosts.toml": '[host."https://registry.lab:5000"]\nca = "ca.crt"\n'}
    bare.w1["containerd"]["missing"] = {f"{folder}/ca.crt": "does not exist"}
    finding = bare.finding("runtime-file-missing")
    assert (finding.severity, finding.evidence) == ("error", f"{folder}/hosts.toml, line 2")


def test_a_snapshotter_that_containerd_could_not_load(built):
    built.w1["containerd"]["snapshotters"]["overlayfs"] = "/var/lib/containerd does not support d_type"
    assert "d_type" in built.finding("containerd-config-invalid").message


@pytest.mark.parametrize(
    ("copies", "cgroup_v2", "expected"),
    [
        ([program("/usr/local/bin/runc", error="Exec format error")], True, ERROR),
        ([program("/usr/local/bin/runc", "1.0.0-rc10")], True, ERROR),
        ([program("/usr/local/bin/runc", "0.1.1")], False, ERROR),
        ([program("/usr/bin/runc", "1.0.0.rc3")], False, []),
        ([program("/usr/bin/runc", "1.0.0~rc93+ds1")], True, []),
        ([program("/usr/sbin/runc"), program("/usr/bin/runc", "1.1.5")], True, []),
        ([program("/usr/local/bin/runc", "1.0.0-rc95"), program("/usr/sbin/runc", "1.0.0")], True, WARNING),
        ([program("/usr/local/bin/runc", "1.3.4"), program("/usr/sbin/runc", "1.1.5")], True, []),
    ],
)
def test_the_runc_that_will_run(bare, copies, cgroup_v2, expected):
    bare.w1["containerd"]["programs"]["runc"], bare.w1["facts"]["cgroup_v2"] = copies, cgroup_v2
    assert bare.found(UNUSABLE) == expected


@pytest.mark.parametrize(
    ("programs", "expected"),
    [
        ({"runc": []}, ERROR),
        ({"has_shim": False}, ERROR),
        ({"foreign_shim": program("/usr/local/bin/containerd-shim-runc-v2", "2.1.4")}, ERROR),
        ({"foreign_shim": program("/usr/local/bin/containerd-shim-runc-v2", "1.5.9")}, WARNING),
        ({"foreign_shim": program("/usr/local/bin/containerd-shim-runc-v2", "1.6.8")}, []),
    ],
)
def test_the_programs_of_an_installed_containerd(bare, programs, expected):
    sound = {"runc": [program("/usr/sbin/runc", "1.1.5")], "has_shim": True, "foreign_shim": None}
    bare.w1["containerd"] |= {"version": [1, 6, 20], "programs": sound | programs}
    assert bare.found(UNUSABLE) == expected


def limit(key, value):
    return {key: {"name": key, "value": value, "source": "/etc/systemd/system/containerd.service.d/a.conf:2"}}


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("LimitNOFILE", "1024", ERROR),
        ("LimitNOFILE", "4096", WARNING),
        ("LimitNOFILE", "1024:524288", []),
        ("TasksMax", "40", ERROR),
        ("TasksMax", "15%", []),
        ("MemoryMax", "64M", ERROR),
        ("MemoryMax", "infinity", []),
    ],
)
@pytest.mark.parametrize("runtime", ["docker", "containerd"])
def test_low_limits(bare, runtime, key, value, expected):
    bare.w1[runtime]["unit"]["limits"]["containerd"] = limit(key, value)
    assert bare.set(CONTAINER_RUNTIME=runtime).found("runtime-limit-low") == expected


def test_the_operators_limit_on_locked_memory_is_named_on_an_accelerator_node(bare):
    bare.w1["containerd"]["unit"]["limits"]["containerd"] = limit("LimitMEMLOCK", "64M")
    assert bare.found("locked-memory-limited") == []
    bare.equip("w1", "nvidia")
    assert bare.finding("locked-memory-limited").evidence.endswith("a.conf:2: LimitMEMLOCK=64M")
    bare.set(CONTAINER_RUNTIME="docker").w1["docker"]["text"] = '{"default-ulimits": {"memlock": {"Soft": 65536}}}'
    assert bare.finding("locked-memory-limited").evidence == "/etc/docker/daemon.json, line 1"


@pytest.mark.parametrize(
    ("reason", "said"),
    [
        ("invalid plugin config: `mirrors` cannot be set when `config_path` is provided", "exclude each other"),
        (
            "failed to create cni conf monitor for default: failed to create fsnotify watcher: too many open files",
            "inotify",
        ),
        ("failed to create stream server", "did not load: failed to create stream server"),
    ],
)
def test_a_failed_cri_plugin_gives_containerds_reason(built, reason, said):
    built.w1["containerd"] |= {"live": None, "pods": [], "cri_failure": reason}
    finding = built.finding("cri-plugin-failed")
    assert (said in finding.message, finding.evidence) == (True, reason)
    assert "cri-plugin-disabled" not in [change.fault for step in built.steps() for change in step.changes]


def test_a_docker_node_needs_containerds_file_to_load(bare):
    bare.w1["containerd"]["rejection"], bare.w1["containerd"]["service"]["exists"] = "failed to load TOML", True
    assert bare.set(K8S_VERSION="1.23").found("containerd-config-invalid") == ERROR


@pytest.mark.parametrize(
    ("runtime", "text", "refusing", "taking", "id"),
    [
        ("docker", '{"proxies": {"no-proxy": "a"}}', [20, 10, 24], [29, 1, 3], "docker-daemon-json-invalid"),
        ("docker", '{"graph": "/data"}', [29, 1, 3], [20, 10, 24], "docker-daemon-json-invalid"),
        ("containerd", "version = 3\n", [1, 6, 20], [2, 2, 1], "containerd-config-invalid"),
    ],
)
def test_a_file_is_judged_by_the_runtime_to_come(bare, runtime, text, refusing, taking, id):
    bare.set(CONTAINER_RUNTIME=runtime).w1[runtime]["text"] = text
    for version, expected in ((refusing, ERROR), (taking, [])):
        bare.w1["rehearsal"] = bare.w1.get("rehearsal", {}) | {"versions": {runtime: version}}
        assert bare.found(id) == expected


@pytest.mark.parametrize(("path", "expected"), [("/usr/local/bin/containerd", ERROR), ("/usr/bin/containerd", [])])
def test_an_old_unit_whose_program_is_gone(bare, path, expected):
    lacking = {"path": path, "fault": "does not exist", "source": "/etc/systemd/system/containerd.service:9"}
    bare.w1["containerd"]["unit"]["missing_programs"] = {"containerd": lacking}
    assert bare.found(UNUSABLE) == expected
