"""What a vendor's runtime finds in a bundle, behind the real wrapper and the guard as they are written to a node."""

import json
import subprocess
import sys

import pytest

from provision.cluster.plugins.module_utils.runtime.guards import device_guard, guard_program
from tests.pod_specs import CGROUPS, GPUS, NPUS, SOCKETS, UID, checkpoint, entry, in_containerd, in_docker, outside

GREEDY = (f"{GPUS}=all", f"{NPUS}=0-7", f"{SOCKETS}=")
ADMIN = {"capabilities": ["CAP_SYS_ADMIN"]}
REQUESTS = "/var/run/nvidia-container-devices"


@pytest.fixture
def guarded(tmp_path, monkeypatch):
    """Gives a specification as the guard leaves it, with these entries in kubelet's checkpoint."""
    monkeypatch.setattr(guard_program, "CHECKPOINT", str(tmp_path / "checkpoint"))

    def run(spec, *entries):
        (tmp_path / "config.json").write_text(json.dumps(spec, indent=8))
        (tmp_path / "checkpoint").write_text(checkpoint(*entries))
        guard_program.guard(str(tmp_path))
        return json.loads((tmp_path / "config.json").read_text())

    return run


def added(spec):
    assert spec["process"]["env"][0] == "PATH=/bin"
    return sorted(spec["process"]["env"][1:])


@pytest.mark.parametrize("engine", [in_docker, in_containerd])
@pytest.mark.parametrize("cgroup", CGROUPS)
@pytest.mark.parametrize("root", ["/var/lib/kubelet", "/data/my pods/kubelet"])
def test_a_container_gets_its_own_allocation_and_no_other(guarded, engine, cgroup, root):
    others = [entry({GPUS: "GPU-b"}, container="init"), entry({GPUS: "GPU-c"}, uid="1" + UID[1:])]
    spec = engine(*GREEDY, cgroup=cgroup, root=root)
    assert added(guarded(spec, *others)) == [f"{GPUS}=void"]
    assert added(guarded(spec, *others, entry({GPUS: "GPU-a"}))) == [f"{GPUS}=GPU-a"]


@pytest.mark.parametrize(
    "variable",
    [
        f"{NPUS}=Ascend910-3",
        f" {NPUS} =3",
        f"{SOCKETS}=false",
        "ASCEND_RUNTIME_OPTIONS=VIRTUAL",
        "ASCEND_VNPU_SPECS=vir02",
        "host_snapshot_path=/etc",
        "ASCEND_ALLOW_LINK=True",
        "ASCEND_RUNTIME_MOUNTS=base,../../var/lib/containerd/own",
        "DOCKER_RESOURCE_GPU=GPU-a",
        "NVIDIA_IMEX_CHANNELS=0",
        "NVIDIA_MIG_CONFIG_DEVICES=all",
        "NVIDIA_MIG_MONITOR_DEVICES=all",
        *(f"NVIDIA_{name}=enabled" for name in ("GDS", "GDRCOPY", "MOFED", "NVSWITCH")),
    ],
)
def test_every_other_way_to_ask_is_dropped(guarded, variable):
    assert added(guarded(in_containerd(variable, variable))) == []


@pytest.mark.parametrize("value", ["all", "none", "0", "nvidia.com/gpu=all", "runtime.nvidia.com/gpu=0", ""])
def test_no_value_of_nvidias_variable_counts(guarded, value):
    assert added(guarded(in_containerd(f"{GPUS}={value}", f"{GPUS}=1"))) == [f"{GPUS}=void"]


def test_an_old_cuda_image_is_told_that_it_has_no_gpu(guarded):
    assert added(guarded(in_containerd("CUDA_VERSION=9.0"))) == ["CUDA_VERSION=9.0", f"{GPUS}=void"]


def test_variables_that_select_no_device_stay(guarded):
    harmless = ["CUDA_VISIBLE_DEVICES=0", "NVIDIA_DRIVER_CAPABILITIES=all", "ASCEND_RT_VISIBLE_DEVICES=0", "A=é\n=b"]
    harmless.append("ASCEND_RUNTIME_MOUNTS=base,hostlog")
    assert added(guarded(in_containerd(*harmless, f"{NPUS}=1"))) == sorted(harmless)


NPU = "huawei.com/Ascend910"
OTHER_CHIPS = "Ascend910-0,Ascend910-1"


@pytest.fixture
def pod_in_the_api(tmp_path, monkeypatch):
    """Gives the file that a stand-in for kubectl prints for the pod. While there is none, it fails."""
    (tmp_path / f"team_job-0_{UID}").mkdir()
    script = f'[ "$2" = --raw=/api/v1/namespaces/team/pods/job-0 ] && /bin/cat {tmp_path}/pod'
    monkeypatch.setattr(guard_program, "POD_LOGS", str(tmp_path))
    monkeypatch.setattr(guard_program, "KUBECTL", ("/bin/sh", "-c", script, "kubectl"))
    return tmp_path / "pod"


@pytest.mark.parametrize(
    ("asked", "gets"),
    [("Ascend910-5,Ascend910-4", "Ascend910-5,Ascend910-4"), ("0,1", "4,5"), ("Ascend910-4", "4,5"), ("", "4,5")],
)
def test_a_pods_own_chips_keep_their_spelling_and_no_others_count(guarded, pod_in_the_api, asked, gets):
    assert added(guarded(in_docker(f"{NPUS}={asked}"), entry({NPUS: "4,5"}))) == [f"{NPUS}={gets}"]


@pytest.mark.parametrize(
    ("scheduler", "annotations", "gets"),
    [
        ("volcano", {NPU: OTHER_CHIPS}, OTHER_CHIPS),
        ("volcano", {NPU: "Ascend910-4,Ascend910-5", "huawei.com/Ascend310": OTHER_CHIPS}, "4,5"),
        ("default-scheduler", {NPU: OTHER_CHIPS}, "4,5"),
    ],
)
def test_where_the_plugin_swapped_two_jobs_volcanos_choice_stands(
    guarded, pod_in_the_api, scheduler, annotations, gets
):
    spec, swapped = in_docker(f"{NPUS}={OTHER_CHIPS}"), entry({NPUS: "4,5"}, resource=NPU)
    with pytest.raises(subprocess.CalledProcessError):
        guarded(spec, swapped)
    pod_in_the_api.write_text(
        json.dumps({"metadata": {"annotations": annotations}, "spec": {"schedulerName": scheduler}})
    )
    assert added(guarded(spec, swapped)) == [f"{NPUS}={gets}"]


@pytest.mark.parametrize(
    ("source", "gets"),
    [
        ("/var/lib/kubelet/device-plugins", "all"),
        ("/var/lib/kubelet/pod-resources/", "all"),
        (f"/var/lib/kubelet/pods/{UID}/volumes/kubernetes.io~empty-dir/device-plugins", "void"),
    ],
)
def test_nvidias_own_plugin_keeps_its_gpus_without_a_capability(guarded, source, gets):
    spec = in_containerd(*GREEDY, mounts=[(source, "/var/lib/kubelet/device-plugins")])
    assert added(guarded(spec)) == [f"{GPUS}={gets}"]


@pytest.mark.parametrize(("given", "gets"), [("", "NODRV"), ("VIRTUAL", "VIRTUAL,NODRV")])
def test_a_pod_may_leave_ascends_driver_out(guarded, given, gets):
    spec = guarded(in_docker("ASCEND_RUNTIME_OPTIONS=VIRTUAL,NODRV"), entry({"ASCEND_RUNTIME_OPTIONS": given}))
    assert added(spec) == [f"ASCEND_RUNTIME_OPTIONS={gets}"]


def test_several_plugins_and_a_long_answer(guarded):
    uuids = ",".join(f"GPU-{UID}-{index}" for index in range(8))
    entries = entry({"CUDA_DEVICE_MEMORY_LIMIT_0": "64m", GPUS: uuids}), entry({"NVIDIA_MOFED": "enabled"})
    assert added(guarded(in_containerd(*GREEDY), *entries)) == ["NVIDIA_MOFED=enabled", f"{GPUS}={uuids}"]


def test_only_the_plugin_may_ask_by_mount_or_annotation(guarded):
    spec = in_containerd(mounts=[("/dev/null", f"{REQUESTS}/GPU-a"), ("/dev/null", f"//var/x/..{REQUESTS[4:]}/all")])
    theirs = {"cdi.k8s.io/plugin": "nvidia.com/gpu=0"}
    spec["annotations"] |= theirs | {"cdi.k8s.io/mine": "nvidia.com/gpu=all"}
    left = guarded(spec, entry({}, mounts=[f"{REQUESTS}/GPU-a"], annotations=theirs))
    assert [one["destination"] for one in left["mounts"]] == ["/proc", f"{REQUESTS}/GPU-a", "/dev/termination-log"]
    assert left["annotations"] == in_containerd()["annotations"] | theirs


def test_a_volume_cannot_pass_for_another_pods_termination_log(guarded):
    other = "1" + UID[1:]
    spec = in_docker(*GREEDY)
    spec["mounts"].append({"destination": "/z", "source": f"/srv/volume/pods/{other}/containers/main/5e1f"})
    assert added(guarded(spec, entry({GPUS: "GPU-c"}, uid=other))) == [f"{GPUS}=void"]


def test_a_pods_container_that_cannot_be_named_gets_nothing(guarded):
    spec = in_docker(*GREEDY) | {"mounts": []}
    assert added(guarded(spec, entry({GPUS: "GPU-a"}))) == [f"{GPUS}=void"]


def test_a_privileged_pod_and_a_container_outside_kubernetes_are_left_alone(guarded):
    privileged = in_containerd(*GREEDY, **ADMIN)
    del privileged["linux"]["maskedPaths"]
    for spec in (privileged, outside(*GREEDY)):
        assert guarded(spec) == spec


def test_sys_admin_keeps_nvidias_variables_as_its_exporter_needs_and_no_socket(guarded):
    assert added(guarded(in_containerd(*GREEDY, **ADMIN))) == [f"{GPUS}=all"]


def test_sys_admin_in_a_user_namespace_is_no_privilege(guarded):
    spec = in_containerd(*GREEDY, **ADMIN)
    spec["linux"] |= {"namespaces": [{"type": "user"}], "maskedPaths": []}
    assert added(guarded(spec)) == [f"{GPUS}=void"]


@pytest.fixture
def wrapper(tmp_path, monkeypatch):
    """Calls a wrapper, whose runtime is a stand-in that prints its arguments."""
    runtime, program = tmp_path / "the vendor's runtime", tmp_path / "device-guard"
    runtime.write_text('#!/bin/sh\necho "$@"\n')
    runtime.chmod(0o755)
    path = device_guard.wrapper_of(str(runtime))
    source = device_guard.texts({}, [path])[device_guard.PROGRAM]
    program.write_text(source.replace(guard_program.CHECKPOINT, str(tmp_path / "checkpoint")))
    monkeypatch.setattr(device_guard, "PROGRAM", str(program))

    def call(spec, *arguments, python=sys.executable, cwd="/"):
        (tmp_path / "config.json").write_text(json.dumps(spec))
        (tmp_path / "wrapper").write_text(device_guard.wrapper_text(path, python))
        done = subprocess.run(["sh", tmp_path / "wrapper", *arguments], capture_output=True, text=True, cwd=cwd)
        return done, json.loads((tmp_path / "config.json").read_text())

    return call


@pytest.mark.parametrize("line", ["--root /r create --bundle {} id", "run -b {} id", "create --bundle={} id"])
@pytest.mark.parametrize("cgroup", CGROUPS)
def test_the_wrapper_guards_a_new_container_and_hands_over(wrapper, tmp_path, line, cgroup):
    done, spec = wrapper(in_docker(*GREEDY, cgroup=cgroup), *line.format(tmp_path).split())
    assert (done.stdout.strip(), done.stderr, added(spec)) == (line.format(tmp_path), "", [f"{GPUS}=void"])


def test_the_bundle_is_the_working_folder_unless_it_is_named(wrapper, tmp_path):
    assert added(wrapper(in_docker(*GREEDY), "create", "id", cwd=tmp_path)[1]) == [f"{GPUS}=void"]


def test_without_python_no_pod_starts_and_all_else_works(wrapper, tmp_path):
    broken = {"python": "/no/python", "cwd": tmp_path}
    assert wrapper(outside(*GREEDY), "create", "id", **broken)[0].stdout == "create id\n"
    assert wrapper(in_docker(*GREEDY), "kill", "id", **broken)[0].stdout == "kill id\n"
    done, _ = wrapper(in_docker(*GREEDY), "create", "id", **broken)
    assert (done.returncode, done.stdout) == (127, "")


def test_a_damaged_checkpoint_stops_only_the_containers_that_ask_and_says_why(wrapper, tmp_path):
    (tmp_path / "checkpoint").write_text('{"Data"')
    line = ("--log", tmp_path / "log.json", "create", "--bundle", tmp_path, "id")
    assert wrapper(in_containerd(), *line)[0].returncode == 0
    done, _ = wrapper(in_containerd(*GREEDY), *line)
    assert (done.returncode, done.stdout) == (1, "")
    assert str(tmp_path / "checkpoint") in json.loads((tmp_path / "log.json").read_text())["msg"]
