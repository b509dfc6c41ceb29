import json

import pytest

from provision.cluster.plugins.module_utils.runtime import docker, docker_settings
from provision.cluster.plugins.plugin_utils.templates import with_texts
from tests.unit.node.runtime_states import unlimited
from tests.unit.node.states import bare, consents, container, refusal, running, summaries

MIRROR = "https://mirror.example"
SYSTEMD = {"exec-opts": ["native.cgroupdriver=systemd"]}
OUR_ROOT = {"owned": [{"path": ["data-root"], "value": "/data/docker", "depth": 0}]}
JOBS = [container("training"), container("web", restarts=True), container("k8s_dns", pod=True)]


def want(**changes):
    usual = {"packages": ["docker.io"], "mirrors": [], "insecure": [], "data_root": "", "proxy": {}}
    return with_texts(usual | changes, "docker")


def live(mirrors=(), ranges=(), **changes):
    registries = {
        "IndexConfigs": {"docker.io": {"Secure": True}},
        "InsecureRegistryCIDRs": ["127.0.0.0/8", *ranges],
        "Mirrors": [f"{mirror}/" for mirror in mirrors],
    }
    info = {
        "RegistryConfig": registries,
        "Runtimes": {"runc": {}, "io.containerd.runc.v2": {}},
        "CgroupDriver": "systemd",
        "DefaultRuntime": "runc",
        "LoggingDriver": "json-file",
        "Driver": "overlay2",
        "DockerRootDir": "/var/lib/docker",
    }
    return docker_settings.loaded(info | changes)


def node(document, loaded=None, **changes):
    found = {"text": json.dumps(document), "data_root": document.get("data-root", "/var/lib/docker")}
    return (
        bare(
            "docker",
            service=running("docker"),
            version=[24, 0, 9],
            live=loaded or live(),
            **found,
            unit=unlimited("docker"),
        )
        | changes
    )


def test_a_bare_node_gets_its_settings_and_then_docker():
    wanted = want(mirrors=[MIRROR], insecure=["198.51.100.5:5000"], data_root="/data/docker")
    changes = docker.diff(bare("docker"), wanted)
    assert (changes[-1].summary, consents(changes)) == ("Install docker.io", [])
    assert docker_settings.merge(bare("docker"), wanted)[0] == SYSTEMD | {
        "registry-mirrors": [MIRROR],
        "insecure-registries": ["198.51.100.5:5000"],
        "data-root": "/data/docker",
        "features": {"containerd-snapshotter": False},
    }


def test_adoption_keeps_foreign_keys_and_the_store_and_restarts_nothing():
    state, wanted = node({"bip": "198.51.100.129/25"}, containers=JOBS), want(data_root="/data/docker")
    assert docker_settings.merge(state, wanted)[0] == {"bip": "198.51.100.129/25"} | SYSTEMD
    assert summaries(docker.diff(state, wanted)) == ["Set exec-opts"]


def test_a_mirror_spelt_with_a_slash_is_the_same_mirror():
    assert (
        docker.diff(node(SYSTEMD | {"registry-mirrors": [f"{MIRROR}/"]}, live([MIRROR])), want(mirrors=[MIRROR])) == []
    )


def test_a_new_mirror_is_reloaded_without_consent():
    changes = docker.diff(node(SYSTEMD, containers=JOBS), want(mirrors=[MIRROR]))
    assert ([change.step for change in changes], consents(changes)) == ([None, "reload"], [])


def test_a_mirror_no_longer_wanted_is_taken_off_and_theirs_stays():
    theirs = SYSTEMD | {"registry-mirrors": ["https://theirs.example"]}
    document, _, record = docker_settings.merge(node(theirs), want(mirrors=[MIRROR]))
    state = node(document, live(document["registry-mirrors"]), record={"owned": record})
    assert docker_settings.merge(state, want())[0] == theirs
    assert docker.diff(state, want())[-1].summary == f'Reload Docker to load registry-mirrors: no longer "{MIRROR}"'


def test_a_restart_lists_its_casualties():
    state = node({"exec-opts": ["native.cgroupdriver=cgroupfs"]}, live(CgroupDriver="cgroupfs"), containers=JOBS)
    edit, restart = docker.diff(state, want())
    assert (edit.consent, restart.consent) == (["operator-setting"], ["runtime-restart", "unowned-containers"])
    assert restart.diff.splitlines() == [
        "Containers that will not come back: training",
        "Containers that stop and start again: web",
        "Kubernetes containers that stop and start again: 1",
    ]


def test_a_right_file_with_a_stale_idle_daemon_is_restarted_unasked():
    (change,) = docker.diff(node(SYSTEMD, live(CgroupDriver="cgroupfs")), want())
    assert (change.step, change.fault, change.consent) == ("restart", "cgroup-driver-mismatch", [])


@pytest.mark.parametrize(
    ("in_file", "loaded", "driver", "asks"),
    [
        (True, True, "systemd", False),
        (True, False, "systemd", True),
        (False, True, "systemd", True),
        (True, True, "cgroupfs", True),
    ],
)
def test_live_restore_spares_the_question_only_when_it_is_sure_to_work(in_file, loaded, driver, asks):
    state = node(SYSTEMD | {"live-restore": in_file}, live(LiveRestoreEnabled=loaded, CgroupDriver=driver))
    state.update(containers=JOBS, environment={"configured": {"HTTP_PROXY": "http://198.51.100.1"}, "running": {}})
    (change,) = docker.diff(state, want())
    assert (change.step, "runtime-restart" in change.consent) == ("restart", asks)


def test_pending_edits_count_only_when_our_step_would_load_them():
    document = SYSTEMD | {"log-driver": "journald", "debug": True}
    assert docker.diff(node(document), want()) == []
    reload = docker.diff(node(document), want(mirrors=[MIRROR]))[-1]
    (restart,) = docker.diff(node(document, live(CgroupDriver="cgroupfs")), want())
    assert reload.consent == restart.consent == ["pending-edits"]
    assert reload.diff.endswith("take effect: debug: true")
    assert restart.diff.endswith('take effect: debug: true; log-driver: "journald"')


def test_what_docker_only_respells_is_no_pending_edit():
    document = SYSTEMD | {"insecure-registries": ["198.51.100.7/24"], "labels": ["home=https://example.com/"]}
    state = node(document, live(ranges=["198.51.100.0/24"], Labels=document["labels"]))
    assert consents(docker.diff(state, want(mirrors=[MIRROR]))) == []


@pytest.mark.parametrize(
    "edit", [{"data-root": "/new"}, {"storage-driver": "vfs"}, {"features": {"containerd-snapshotter": True}}]
)
def test_a_restart_that_would_hide_the_images_is_refused(edit):
    state = node(SYSTEMD | edit, live(CgroupDriver="cgroupfs"))
    assert refusal(docker.diff, state, want())["id"] == "docker-store-change-pending"


@pytest.mark.parametrize(
    ("edit", "loaded"),
    [({"data-root": "/new"}, "/new"), ({"data-root": "/new"}, "/data/docker"), ({}, "/var/lib/docker")],
)
def test_the_operator_may_move_a_store_that_we_placed(edit, loaded):
    state = node(SYSTEMD | edit, live(DockerRootDir=loaded), record=OUR_ROOT)
    assert docker.diff(state, want(data_root="/data/docker")) == []


def test_a_lost_data_root_is_put_back_while_docker_still_uses_it():
    state = node(SYSTEMD, live(DockerRootDir="/data/docker"), record=OUR_ROOT)
    assert [change.diff for change in docker.diff(state, want())] == ['+data-root: "/data/docker"']


def test_a_flag_with_the_wanted_value_keeps_the_key_out_of_the_file():
    assert docker.diff(node({}, flags={"exec-opt": SYSTEMD["exec-opts"]}), want()) == []


@pytest.mark.parametrize(
    ("document", "flags"),
    [({}, {"exec-opt": ["native.cgroupdriver=cgroupfs"]}), ({"hosts": ["fd://"]}, {"H": ["fd://"]})],
)
def test_an_option_in_both_places_is_refused(document, flags):
    assert refusal(docker.diff, node(document, flags=flags), want())["id"] == "docker-flag-conflict"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"debug": true\n"bip": ""}', "line 3, column 1"),
        ("{}\n{}", "line 2, column 1"),
        ("[]", "line 1"),
        ('{\n"registry-mirrors": "x"}', "line 2: registry-mirrors must be like []"),
        ('{"mtu": NaN}', "no NaN"),
    ],
)
def test_invalid_json_is_refused_with_its_place(text, cause):
    problem = refusal(docker.diff, node({}, text=text), want())
    assert problem["id"] == "docker-daemon-json-invalid"
    assert cause in problem["message"]


def test_a_repeated_key_loses_no_runtime():
    text = '{"runtimes": {"nvidia": {}}, "mtu": 1, "runtimes": {"ascend": {}}, "mtu": 2}'
    assert docker_settings.parse("", text) == {"runtimes": {"nvidia": {}, "ascend": {}}, "mtu": 2}


def test_a_stopped_docker_is_enabled_and_started():
    state = node(SYSTEMD, service=running("docker", active=False, enabled=False), live=None)
    assert summaries(docker.diff(state, want())) == ["Start docker at boot", "Start docker"]


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"live": None}, "runtime-unresponsive"),
        ({"service": running("docker", masked=True)}, "service-masked"),
        ({"service": running("docker", exists=False)}, "runtime-unmanaged"),
    ],
)
def test_a_docker_out_of_our_reach_is_refused(changes, fault):
    assert refusal(docker.diff, node(SYSTEMD, **changes), want())["id"] == fault


NVIDIA = {"name": "nvidia", "path": "/usr/bin/nvidia-container-runtime", "fault": "nvidia-runtime-not-default"}
DEFINED = SYSTEMD | {"runtimes": {"nvidia": {"path": NVIDIA["path"]}}}
SELECTED = {"default-runtime": "nvidia"}
WITH_NVIDIA = live(DefaultRuntime="nvidia", Runtimes={"runc": {}, "nvidia": {}})


def test_the_vendors_runtime_is_reloaded_without_stopping_a_container():
    state, wanted = node(SYSTEMD, containers=JOBS), want(accelerator=NVIDIA)
    changes = docker.diff(state, wanted)
    assert (changes[-1].step, changes[-1].fault, consents(changes)) == ("reload", NVIDIA["fault"], [])
    assert docker_settings.merge(state, wanted)[0] == DEFINED | SELECTED


def test_the_vendors_own_spelling_of_its_runtime_stays():
    theirs = SYSTEMD | SELECTED | {"runtimes": {"nvidia": {"path": "nvidia-container-runtime", "args": []}}}
    assert docker.diff(node(theirs, WITH_NVIDIA), want(accelerator=NVIDIA)) == []


def test_the_vendors_runtime_may_be_defined_by_a_flag():
    state = node(SYSTEMD | SELECTED, WITH_NVIDIA, flags={"add-runtime": [f"nvidia={NVIDIA['path']}"]})
    assert docker.diff(state, want(accelerator=NVIDIA)) == []


def test_with_a_dead_driver_the_runtime_stays_defined_but_not_the_default():
    document, _, record = docker_settings.merge(node(SYSTEMD), want(accelerator=NVIDIA))
    state = node(document, WITH_NVIDIA, record={"owned": record})
    assert docker.diff(state, want(accelerator=NVIDIA)) == []
    assert (docker_settings.merge(state, want())[0], docker.diff(state, want())[-1].step) == (DEFINED, "reload")


def test_the_operators_default_runtime_needs_consent():
    state = node(SYSTEMD | {"default-runtime": "crun"}, live(DefaultRuntime="crun"))
    assert consents(docker.diff(state, want(accelerator=NVIDIA))) == ["operator-setting"]


@pytest.mark.parametrize(
    ("document", "swarm", "step", "drains"),
    [
        ({}, "inactive", "restart live", False),
        ({"live-restore": False}, "inactive", "restart", True),
        ({}, "active", "restart", True),
    ],
)
def test_live_restore_is_used_where_it_may_be(document, swarm, step, drains):
    state = node(SYSTEMD | document, live(Swarm={"LocalNodeState": swarm}), containers=JOBS)
    state["environment"] = {"configured": {"HTTP_PROXY": "http://proxy.example"}, "running": {}}
    (restart,) = docker.diff(state, want())
    losses = ["unowned-containers"] if step == "restart" else []
    assert (restart.step, restart.stops_pods, restart.consent) == (step, drains, ["runtime-restart", *losses])
