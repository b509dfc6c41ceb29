import pytest
import tomlkit

from provision.cluster.plugins.module_utils.runtime import containerd
from provision.cluster.plugins.module_utils.runtime.guards import device_guard
from provision.cluster.plugins.plugin_utils.containerd.containerd_toml import containerd_edit
from provision.cluster.plugins.plugin_utils.templates import with_texts
from tests.unit.node.runtime_states import unlimited
from tests.unit.node.states import bare, consents, container, refusal, running, summaries

PATH, HUB = "/etc/containerd/config.toml", "/etc/containerd/certs.d/docker.io/hosts.toml"
PAUSE, MIRROR, REGISTRY = "registry.example/pause:3.10", "https://mirror.example", "198.51.100.5:5000"
V2, RUNTIME, IMAGES = "io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime", "io.containerd.cri.v1.images"
CRI = f'plugins."{V2}"'
RUNC = {"runtime_type": "io.containerd.runc.v2", "options": {"SystemdCgroup": True}}
REGISTRIES = {"mirrors": [MIRROR], "insecure": [REGISTRY]}

DEBIAN = f"""version = 2

[plugins]
  [{CRI}]
    [{CRI}.cni]
      bin_dir = "/usr/lib/cni"
  [plugins."io.containerd.internal.v1.opt"]
    path = "/var/lib/containerd/opt"
"""
DOCKER = '# From the package.\n\ndisabled_plugins = ["cri"]\n\n#root = "/var/lib/containerd"\n#[grpc]\n'
DUMP = f"""disabled_plugins = []
imports = []
root = "/var/lib/containerd"
version = 2

[grpc]
  address = "/run/containerd/containerd.sock"

[plugins]

  [{CRI}]
    sandbox_image = "registry.k8s.io/pause:3.8"

    [{CRI}.cni]
      bin_dir = "/opt/cni/bin"

    [{CRI}.containerd]
      default_runtime_name = "runc"

      [{CRI}.containerd.runtimes]

        [{CRI}.containerd.runtimes.runc]
          runtime_type = "io.containerd.runc.v2"

          [{CRI}.containerd.runtimes.runc.options]
            BinaryName = ""
            SystemdCgroup = false

    [{CRI}.registry]
      config_path = ""

      [{CRI}.registry.configs]

      [{CRI}.registry.mirrors]

[timeouts]
  "io.containerd.timeout.shim.load" = "5s"
"""
DUMP_3 = f"""version = 3
[plugins]
  [plugins.'{IMAGES}'.pinned_images]
    sandbox = 'registry.k8s.io/pause:3.10.1'
  [plugins.'{IMAGES}'.registry]
    config_path = '/etc/containerd/certs.d:/etc/docker/certs.d'
  [plugins.'{RUNTIME}'.cni]
    bin_dir = ''
    bin_dirs = ['/usr/lib/cni']
"""
LEGACY = f'version = 2\n[{CRI}.registry.mirrors."docker.io"]\nendpoint = [\n  "https://theirs.example", # near\n]\n'
FILES = {
    "none": None,
    "debian": DEBIAN,
    "docker": DOCKER,
    "dump": DUMP,
    "dump 3": DUMP_3,
    "legacy": LEGACY,
    "crlf": DEBIAN.replace("\n", "\r\n"),
    "version 1": "[plugins.cri]\nmax_concurrent_downloads = 9 # fast link",
    "no version": "# ours\n[debug]\nlevel = 'info'\n",
    "out of order": f"""version = 2
[{CRI}.containerd.runtimes.nvidia.options]
BinaryName = "nvidia-container-runtime" # GPUs
[debug]
level = "info"
[{CRI}]
enable_cdi = true
[metrics]
address = ""
[{CRI}.containerd.runtimes.nvidia]
runtime_type = "io.containerd.runc.v2"
""",
    "inline": f"[{CRI}]\ncontainerd = {{ runtimes = {{ runc = {{ options = {{ NoPivotRoot = true }} }} }} }}\n",
    "dotted": f"version = 2\n{CRI}.containerd.snapshotter = 'zfs' # pool\n{CRI}.enable_cdi = true\n[debug]\nuid = 0\n",
    "dotted in a table": f"[{CRI}]\ncontainerd.runtimes.runc.options.NoPivotRoot = true\nenable_cdi = true\n",
}


def want(state, **changes):
    wanted = {
        "packages": ["containerd"],
        "mirrors": [],
        "insecure": [],
        "data_root": "",
        "pause_image": PAUSE,
    } | changes
    return with_texts(wanted, "containerd") | {"edit": containerd_edit(state, wanted)}


def node(text, **changes):
    version = [2, 1, 4] if "version = 3" in (text or "") else [1, 7, 24]
    service = running("containerd", active=False)
    return bare("containerd", text=text, version=version, service=service, unit=unlimited("containerd")) | changes


def written(state, **changes):
    """The state once the files and the record are written."""
    edit = want(state, **changes)["edit"]
    assert edit.get("problem") is None
    texts = {**state["hosts"], PATH: state["text"]} | {path: file["text"] for path, file in edit["files"].items()}
    return state | {"text": texts.pop(PATH), "hosts": texts, "record": {"owned": edit["owned"]}}


def parsed(text):
    return tomlkit.parse(text or "").unwrap()


def started(**changes):
    """A converged node, with `changes` to what its daemon reports."""
    report = {
        "sandboxImage": PAUSE,
        "containerd": {"runtimes": {"runc": RUNC}},
        "cni": {"binDir": "/opt/cni/bin"},
        "registry": {"configPath": "/etc/containerd/certs.d", "mirrors": None},
        "containerdRootDir": "/var/lib/containerd",
    }
    return written(node(None)) | {"service": running("containerd"), "live": containerd.loaded(report | changes)}


def diff(state, **changes):
    return containerd.diff(state, want(state, **changes))


def test_a_bare_node_gets_a_whole_file_and_then_containerd():
    assert parsed(written(bare("containerd"), data_root="/data/containerd")["text"]) == {
        "version": 2,
        "root": "/data/containerd",
        "plugins": {
            V2: {
                "sandbox_image": PAUSE,
                "containerd": {"runtimes": {"runc": RUNC}},
                "cni": {"bin_dir": "/opt/cni/bin"},
                "registry": {"config_path": "/etc/containerd/certs.d"},
            }
        },
    }
    assert summaries(diff(bare("containerd")))[-1] == "Install containerd"


@pytest.mark.parametrize("name", FILES)
def test_any_layout_converges_and_keeps_its_comments(name):
    state = written(node(FILES[name]), **REGISTRIES)
    edit = want(state, **REGISTRIES)["edit"]
    assert (edit["files"], edit["expected"]["pause image"]) == ({}, PAUSE)
    assert "runc" in edit["expected"]["systemd cgroups"]
    for line in (FILES[name] or "").splitlines():
        assert line.partition("#")[2] in state["text"]


@pytest.mark.parametrize("name", FILES)
def test_registries_that_are_taken_out_leave_no_trace(name):
    state = node(FILES[name], version=[2, 2, 2])
    removed = written(written(state, **REGISTRIES))
    assert parsed(removed["text"]) == parsed(written(state)["text"])
    assert not any(removed["hosts"].values())


def test_debians_cni_folder_is_replaced_unasked_only_in_the_packaged_file():
    plugins = parsed(written(node(DEBIAN))["text"])["plugins"]
    assert plugins[V2]["cni"] == {"bin_dir": "/opt/cni/bin"}
    assert plugins["io.containerd.internal.v1.opt"] == {"path": "/var/lib/containerd/opt"}
    assert consents(diff(node(DEBIAN, packaged=True))) == []
    assert consents(diff(node(DEBIAN))) == ["operator-setting"]


def test_cri_is_switched_on_beside_docker_with_consent_for_its_containers():
    state = node(DOCKER, packaged=True, service=running("containerd"), docker_containers=[container("training")])
    config, restart = parsed(written(state)["text"]), diff(state)[-1]
    assert (config["version"], config["disabled_plugins"]) == (2, [])
    assert (restart.fault, restart.consent) == ("cri-plugin-disabled", ["runtime-restart", "unowned-containers"])
    assert restart.diff == "Containers that will not come back: training"


def test_other_disabled_plugins_stay_disabled():
    text = f'version = 3\ndisabled_plugins = ["{RUNTIME}", "io.containerd.nri.v1.nri"]\n'
    assert parsed(written(node(text))["text"])["disabled_plugins"] == ["io.containerd.nri.v1.nri"]


def test_a_dump_changes_in_three_lines():
    expected = DUMP.replace("registry.k8s.io/pause:3.8", PAUSE).replace("Cgroup = false", "Cgroup = true")
    assert written(node(DUMP))["text"] == expected.replace('path = ""', 'path = "/etc/containerd/certs.d"')
    assert [change.consent for change in diff(node(DUMP))[:3]] == [["operator-setting"], ["operator-setting"], []]


def test_version_1_keeps_its_short_names():
    config = parsed(written(node(FILES["version 1"]))["text"])
    assert (list(config), list(config["plugins"])) == (["plugins"], ["cri"])
    assert config["plugins"]["cri"]["sandbox_image"] == PAUSE


def test_version_3_has_two_plugins_and_a_list_of_cni_folders():
    plugins = parsed(written(node(DUMP_3))["text"])["plugins"]
    assert plugins[IMAGES]["pinned_images"] == {"sandbox": PAUSE}
    assert plugins[RUNTIME]["containerd"] == {"runtimes": {"runc": RUNC}}
    assert plugins[RUNTIME]["cni"] == {"bin_dir": "", "bin_dirs": ["/usr/lib/cni", "/opt/cni/bin"]}


@pytest.mark.parametrize(
    ("version", "mirrors", "folders"), [([2, 2], [MIRROR], 1), ([2, 2], [], 2), ([2, 0], [MIRROR], 2)]
)
def test_a_list_of_registry_folders_is_cut_only_where_it_would_hide_our_mirrors(version, mirrors, folders):
    config = parsed(written(node(DUMP_3, version=version), mirrors=mirrors)["text"])
    assert len(config["plugins"][IMAGES]["registry"]["config_path"].split(":")) == folders


def test_every_runc_runtime_gets_systemd_cgroups_and_no_other():
    text = FILES["out of order"] + f'[{CRI}.containerd.runtimes.kata]\nruntime_type = "io.containerd.kata.v2"\n'
    assert parsed(written(node(text))["text"])["plugins"][V2]["containerd"]["runtimes"] == {
        "runc": RUNC,
        "nvidia": RUNC | {"options": {"BinaryName": "nvidia-container-runtime", "SystemdCgroup": True}},
        "kata": {"runtime_type": "io.containerd.kata.v2"},
    }


def test_registries_go_into_hosts_files():
    pull = {"capabilities": ["pull", "resolve"]}
    assert {path: parsed(text)["host"] for path, text in written(node(None), **REGISTRIES)["hosts"].items()} == {
        HUB: {MIRROR: pull},
        HUB.replace("docker.io", REGISTRY): {
            f"https://{REGISTRY}": pull | {"skip_verify": True},
            f"http://{REGISTRY}": pull,
        },
    }


def test_the_operators_own_host_entry_keeps_its_right_to_push():
    hosts = {HUB: f'[host."{MIRROR}"]\nca = "site.pem"\n'}
    assert written(node(None, hosts=hosts), mirrors=[MIRROR])["hosts"] == hosts


def test_legacy_mirrors_are_extended_in_place():
    state = written(node(LEGACY), mirrors=[MIRROR])
    assert state["hosts"] == {}
    assert parsed(state["text"])["plugins"][V2]["registry"] == {
        "mirrors": {"docker.io": {"endpoint": ["https://theirs.example", MIRROR]}}
    }


def test_the_operator_may_move_a_store_that_we_placed():
    state = written(bare("containerd"), data_root="/data/containerd") | {"version": [1, 7]}
    moved = state | {"text": state["text"].replace("/data/containerd", "/new")}
    assert written(moved, data_root="/data/containerd")["text"] == moved["text"]
    assert parsed(written(state | {"text": None})["text"])["root"] == "/data/containerd"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = 2\n[plugins\n", "line 2"),
        ("version = 2\n# \ufffd\n", "line 2 is not UTF-8"),
        ("plugins = 3\n", "wrong kind"),
    ],
)
def test_a_broken_file_is_refused_with_its_place(text, cause):
    problem = refusal(diff, node(text))
    assert problem["id"] == "containerd-config-invalid"
    assert cause in problem["message"]


def test_an_edit_of_another_text_is_refused():
    assert refusal(containerd.diff, node(DUMP), want(node(DEBIAN)))["id"] == "file-changed-meanwhile"


def test_a_converged_node_needs_nothing_and_a_mirror_no_restart():
    assert diff(started()) == []
    assert [change.target for change in diff(started(), mirrors=[MIRROR])] == [HUB]


@pytest.mark.parametrize(
    ("stale", "reason", "consent"),
    [
        ({"sandboxImage": "old"}, "pause image", []),
        ({"containerd": {"runtimes": {"runc": {"options": None}}}}, "systemd cgroups", ["runtime-restart"]),
    ],
)
def test_a_stale_daemon_is_restarted_and_only_a_new_driver_hurts_pods(stale, reason, consent):
    (change,) = diff(started(**stale) | {"pods": ["coredns"]})
    assert (change.summary, change.consent) == (f"Restart containerd to load its {reason}", consent)


def test_a_daemon_that_reports_no_pause_image_is_restarted_when_the_file_changes():
    state = started(sandboxImage=None, registry=None)
    assert diff(state) == []
    assert diff(state, pause_image="registry.example/pause:4")[-1].step == "restart"


def test_a_restart_that_would_hide_the_images_is_refused():
    state = started(sandboxImage="old", containerdRootDir="/old")
    assert refusal(diff, state)["id"] == "containerd-store-change-pending"


ASCEND = {"name": "ascend", "path": "/opt/ascend-docker-runtime", "fault": "ascend-runtime-missing"}
WRAPPED = RUNC | {"options": {"SystemdCgroup": True, "BinaryName": ASCEND["path"]}}
WITH_ASCEND = {"defaultRuntimeName": "ascend", "runtimes": {"runc": RUNC, "ascend": WRAPPED}}


def runtimes(state):
    return parsed(state["text"])["plugins"][V2]["containerd"]


@pytest.mark.parametrize("name", ["none", "dump 3", "version 1", "inline"])
def test_the_vendors_runtime_becomes_the_default_with_systemd_cgroups(name):
    edit = want(written(node(FILES[name]), accelerator=ASCEND), accelerator=ASCEND)["edit"]
    assert (edit["files"], edit["expected"]["default runtime"]) == ({}, ASCEND["path"])
    assert "ascend" in edit["expected"]["systemd cgroups"]


def test_the_vendors_runtime_is_loaded_once_and_unasked():
    changes = diff(started() | {"pods": ["dns"]}, accelerator=ASCEND)
    assert (changes[-1].step, changes[-1].fault, consents(changes)) == ("restart", ASCEND["fault"], [])
    assert diff(written(started(containerd=WITH_ASCEND), accelerator=ASCEND), accelerator=ASCEND) == []


def test_with_a_dead_driver_the_runtime_stays_defined_but_not_the_default():
    state = written(started(containerd=WITH_ASCEND), accelerator=ASCEND)
    assert runtimes(written(state)) == {"runtimes": WITH_ASCEND["runtimes"]}
    assert diff(state)[-1].step == "restart"


def test_pods_keep_the_operators_runc_settings_under_the_vendors_runtime():
    text = f'version = 2\n[{CRI}.containerd.runtimes.runc]\nbase_runtime_spec = "/etc/containerd/memlock.json"\n'
    ascend = runtimes(written(node(text), accelerator=ASCEND))["runtimes"]["ascend"]
    assert ascend.get("base_runtime_spec") == "/etc/containerd/memlock.json"


def test_a_default_runtime_from_an_imported_file_does_not_restart_containerd_on_every_run():
    state = started(containerd=WITH_ASCEND) | {"version": [2, 1, 4]}
    assert diff(state | {"text": f'imports = ["/etc/containerd/conf.d/*.toml"]\n{state["text"]}'}) == []


@pytest.mark.parametrize(("main", "plugin"), [("version = 2", V2), ("version = 3", RUNTIME)])
def test_the_guard_goes_before_a_runtime_in_an_imported_file_too(main, plugin):
    drop_in, program = "/etc/containerd/conf.d/99-nvidia.toml", "/usr/bin/nvidia-container-runtime"
    text = f"""{main}
[plugins."{plugin}"]
sandbox_image = "{PAUSE}"
[plugins."{plugin}".containerd]
default_runtime_name = "nvidia" # by nvidia-ctk
[plugins."{plugin}".containerd.runtimes.nvidia.options]
BinaryName = "{program}"
SystemdCgroup = true
"""
    state = node(f'{main}\nimports = ["conf.d/*.toml"]\n', imports=[{"path": drop_in, "text": text}])
    wanted = want(state, accelerator={"name": "nvidia", "path": program, "guard": True})
    assert wanted["edit"]["files"][drop_in]["text"] == text.replace(program, device_guard.WRAPPERS + program)
    changes = containerd.diff(state, wanted)
    assert [change.target for change in changes[:2]] == [device_guard.PROGRAM, device_guard.WRAPPERS + program]
    assert consents(changes) == []
