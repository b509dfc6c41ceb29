"""What containerd's CRI plugin would refuse is repaired or named."""

import pytest

from provision.cluster.plugins.module_utils.runtime import containerd
from provision.cluster.plugins.plugin_utils.containerd.containerd_toml import containerd_edit
from tests.unit.node.runtime_states import sample
from tests.unit.node.states import consents, refusal, running, summaries
from tests.unit.node.test_containerd import (
    ASCEND,
    CRI,
    DOCKER,
    HUB,
    IMAGES,
    MIRROR,
    PATH,
    RUNC,
    RUNTIME,
    V2,
    diff,
    node,
    parsed,
    runtimes,
    started,
    want,
    written,
)

HEAD, UPSTREAM = f"version = 2\n[{CRI}]\n", "https://registry-1.docker.io"
MIRRORS = f'[{CRI}.registry.mirrors."docker.io"]\nendpoint = ["{MIRROR}"]\n'
DROP_IN = "/etc/containerd/conf.d/99-theirs.toml"


def failing(state, reason):
    return state | {"service": running("containerd"), "live": None, "cri_failure": reason}


def importing(text, version):
    return node('version = 2\nimports = ["conf.d/*"]\n', version=version, imports=[{"path": DROP_IN, "text": text}])


def test_the_old_cgroup_key_is_turned_off_with_consent():
    state = failing(node(f"{HEAD}systemd_cgroup = true\n"), "invalid plugin config: `systemd_cgroup` only works for")
    (repair,) = (change for change in diff(state) if "systemd_cgroup" in change.summary)
    assert (repair.consent, repair.fault) == (["operator-setting"], "containerd-config-invalid")
    assert parsed(written(state)["text"])["plugins"][V2]["systemd_cgroup"] is False
    assert (diff(state)[-1].step, want(written(state))["edit"]["files"]) == ("restart", {})


def test_the_first_shim_keeps_the_old_key_and_else_gives_way():
    first = f'[{CRI}.containerd.runtimes.runc]\nruntime_type = "io.containerd.runtime.v1.linux"\n'
    working = node(f"{HEAD}systemd_cgroup = true\n{first}")
    assert consents(diff(working)) == []
    for state in (node(HEAD + first), working | {"version": [2, 0, 0]}):
        assert runtimes(written(state))["runtimes"]["runc"] == RUNC
        assert want(written(state))["edit"]["files"] == {}
    with_vendor = written(working, accelerator=ASCEND)
    assert runtimes(with_vendor)["runtimes"]["ascend"]["runtime_type"] == RUNC["runtime_type"]
    assert want(with_vendor, accelerator=ASCEND)["edit"]["files"] == {}


@pytest.mark.parametrize("vendor", [ASCEND, {}])
def test_the_old_default_table_is_cleared_with_consent_and_loaded_once(vendor):
    old = {"defaultRuntimeName": "default", "defaultRuntime": {"runtimeType": RUNC["runtime_type"]}}
    state = started(containerd=old | {"runtimes": {"runc": RUNC, "default": {"options": None}}})
    state |= {"text": sample("old-default-runtime.toml"), "record": {}}
    assert consents(diff(state, accelerator=vendor)) == ["operator-setting"]
    state = written(state, accelerator=vendor)
    assert runtimes(state)["default_runtime"] == {"runtime_type": ""}
    assert [change.step for change in diff(state, accelerator=vendor)] == ["restart"]
    expected = want(state, accelerator=vendor)["edit"]["expected"]
    state["live"] |= expected | {"runtimes": expected["systemd cgroups"]}
    assert diff(state, accelerator=vendor) == []


def test_an_old_default_table_that_works_or_is_ignored_stays():
    table = f'version = 2\n[{CRI}.containerd.default_runtime]\nruntime_type = "{RUNC["runtime_type"]}"\n'
    working = node(table + "options = {SystemdCgroup = true, BinaryName = 'crun'}\n")
    assert (consents(diff(working)), want(working)["edit"]["expected"]["default runtime"]) == ([], "crun")
    assert consents(diff(node(table, version=[2, 1, 4]), accelerator=ASCEND)) == []


def test_an_undefined_default_runtime_gives_way_to_runc():
    state = node(f'version = 2\n[{CRI}.containerd]\ndefault_runtime_name = "nvidia"\n')
    assert (runtimes(written(state))["default_runtime_name"], consents(diff(state))) == ("runc", ["operator-setting"])
    assert want(written(state))["edit"]["files"] == {}


def endpoints(state):
    return parsed(state["text"])["plugins"][V2]["registry"]["mirrors"]["docker.io"]["endpoint"]


def test_our_mirrors_go_before_docker_hub_in_their_order():
    state = written(node(sample("hub-listed-first.toml")), mirrors=[MIRROR, "https://second.example"])
    assert endpoints(state) == [MIRROR, "https://second.example", UPSTREAM]
    assert endpoints(written(state)) == [UPSTREAM]


def test_a_mirror_that_was_behind_docker_hub_moves_up_and_stays_theirs():
    state = written(node(HEAD + MIRRORS.replace('["h', f'["{UPSTREAM}", "h')), mirrors=[MIRROR])
    assert endpoints(state) == endpoints(written(state)) == [MIRROR, UPSTREAM]


def test_our_mirror_goes_before_docker_hub_in_a_hosts_file():
    theirs = f'server = "https://docker.io"\n[host."{UPSTREAM}"] # slow\n[host."{UPSTREAM}".header]\nx = "y"\n'
    state = written(node(None, hosts={HUB: theirs}), mirrors=[MIRROR])
    assert list(parsed(state["hosts"][HUB])["host"]) == [MIRROR, UPSTREAM]
    assert ("# slow" in state["hosts"][HUB], want(state, mirrors=[MIRROR])["edit"]["files"]) == (True, {})


@pytest.mark.parametrize(
    ("version", "text", "cause"),
    [
        (
            [1, 6, 20],
            f'version = 2\n[{CRI}.registry]\nconfig_path = "/x"\n{MIRRORS}',
            "line 4: mirrors and config_path",
        ),
        ([1, 7, 0], f'{HEAD}registry = {{config_path = "/x", configs.a.tls = {{}}}}', "tls and config_path"),
        ([2, 2, 1], HEAD + MIRRORS, "2.2.0 and 2.2.1 take no mirrors"),
        ([], f"{HEAD}max_concurrent_downloads = '9'\n", "line 3: max_concurrent_downloads must be a number"),
        ([], f"{HEAD}enable_cdi = 'true'\n", "must be true or false"),
        ([1, 6, 20], "version = 3\n", "up to version 2"),
        ([2, 2, 0], "version = 4\n", "up to version 3"),
        ([1, 6, 20], "version = 2\n[plugins.cri]\nenable_cdi = true\n", "line 2: a file of version 2 needs a full"),
        ([1, 6, 20], f"{HEAD}containerd.no_pivot = true\n", "line 3: no_pivot works only"),
        ([1, 6, 20], f"{HEAD}containerd.runtimes.runc.runtime_engine = '/x'\n", "runtime_engine works only"),
        ([1, 6, 20], f"{HEAD}stream_idle_timeout = '4 hours'\n", "must be a time"),
        ([1, 6, 20], "root = '/data'\nstate = '/data'\n", "different folders"),
        ([1, 6, 20], "[grpc]\naddress = '/run/other.sock'\n", "line 2: containerd would listen on /run/other.sock"),
        ([2, 1, 4], f"version = 3\n[plugins.'{RUNTIME}'.cni]\nbin_dir = '/a'\nbin_dirs = ['/b']\n", "exclude each"),
    ],
)
def test_what_the_plugin_would_refuse_is_named_with_its_line(version, text, cause):
    problem = refusal(diff, node(text, version=version))
    assert problem["id"] == "containerd-config-invalid"
    assert cause in problem["message"]


def test_mirrors_beside_our_own_config_path_take_its_place():
    state = failing(started(), "invalid plugin config: `mirrors` cannot be set when `config_path` is provided")
    changes = diff(state | {"text": state["text"] + MIRRORS})
    assert [one.rpartition(".")[2] for one in summaries(changes)[:-1]] == ["config_path"]
    assert (changes[-1].step, changes[-1].fault) == ("restart", "")


def test_mirrors_get_an_empty_config_path_where_it_has_a_default():
    state = node(f"version = 3\n[plugins.'{IMAGES}'.registry.mirrors.'docker.io']\nendpoint = []\n", version=[2, 2, 1])
    assert parsed(written(state)["text"])["plugins"][IMAGES]["registry"]["config_path"] == ""


def test_no_restart_is_planned_that_cannot_help():
    state = failing(started(), "invalid plugin config: a rule of tomorrow")
    assert "a rule of tomorrow" in refusal(diff, state)["message"]
    assert diff(state | {"newer_than_daemon": True})[-1].step == "restart"
    assert diff(failing(started(), "failed to create fsnotify watcher: too many open files"))[-1].step == "restart"


def test_containerds_own_rejection_counts_unless_we_remove_its_cause():
    assert "cannot convert" in refusal(diff, node(HEAD, rejection="containerd: cannot convert"))["message"]
    said = 'containerd: failed to load TOML: invalid disabled plugin URI "cri" expect io.containerd.x.vx'
    assert diff(node(f"version = 2\n{DOCKER}", rejection=said))[-1].summary == "Start containerd"


@pytest.mark.parametrize("flags", [{"config-file": ["/x"]}, {"address": ["/run/other.sock"]}])
def test_a_bad_flag_is_laid_to_the_unit(flags):
    assert refusal(diff, node(None, flags=flags))["id"] == "runtime-flag-invalid"


def test_an_import_must_exist_and_load():
    assert f"imports {DROP_IN}, which does not exist" in refusal(diff, importing(None, [1, 7, 0]))["message"]
    refused = importing(f"{HEAD}containerd.no_pivot = true", [1, 7, 0])
    assert f"{DROP_IN} is not valid: line 3" in refusal(diff, refused)["message"]


def test_an_import_that_would_undo_our_settings_is_named_before_the_first_start():
    harmless, contrary = f"{HEAD}enable_cdi = true\n", f"{HEAD}containerd.runtimes.runc.options.SystemdCgroup = false\n"
    assert refusal(diff, importing(harmless, [1, 7, 0]))["id"] == "containerd-import-overrides"
    assert refusal(diff, importing(contrary, [2, 1, 4]))["evidence"] == f"{DROP_IN}, line 3"
    assert diff(importing(harmless, [2, 1, 4]))[-1].summary == "Start containerd"
    assert diff(importing("[debug]\nlevel = 'info'\n", [1, 7, 0]))[-1].summary == "Start containerd"


def test_imported_mirrors_keep_our_config_path_out():
    assert "config_path" not in written(importing(HEAD + MIRRORS, [2, 1, 4]))["text"]


def test_a_reset_does_not_stop_at_a_file_that_would_not_load():
    state = written(node(None))
    assert containerd_edit(state | {"text": state["text"] + MIRRORS}, None)["files"][PATH]["text"]


@pytest.mark.parametrize(
    ("plugins", "reason"),
    [
        ({}, ""),
        ({V2: "invalid plugin config: x"}, "invalid plugin config: x"),
        ({V2: "unable to load CRI image service plugin dependency: y", IMAGES: "invalid: y"}, "invalid: y"),
        ({V2: "unable to load CRI runtime service plugin dependency: no plugins registered for z"}, ""),
    ],
)
def test_a_failed_plugin_is_told_from_a_disabled_one(plugins, reason):
    assert containerd.cri_failure(plugins) == reason
