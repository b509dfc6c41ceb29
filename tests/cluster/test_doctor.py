"""Real faults on a cluster with both vendors' stand-in hardware. The tests share one lab and run in order."""

import contextlib
import gzip
import json
import time

import pytest
import yaml

from lab import manifests, programs, vendors
from lab.network import REGISTRY, WORK
from tests.cluster import faults
from tests.cluster.drifts import CONFIG_TOML, is_ready, restart
from tests.cluster.workloads import claim, created, field, item, pod, reach, submit, workload
from tests.support import STATE_OF_A_NODE, configure, eventually, kubectl, lab, need, on, provision

PLANTED = "hunter2-planted"
FROM_OUTSIDE = f"doctor --kubeconfig {WORK}/.provision/kubeconfig"
EQUIP = "/usr/lib/lab-hardware/equip"


@pytest.fixture(scope="module", autouse=True)
def built():
    need(vendors.available(), "The vendors' real manifests")
    hami = need(manifests.hami(), "HAMi's rendered chart")
    lab("up", "--workers", "a2,nvidia")
    configure(GPU_SHARING="hami", HAMI_MANIFEST=str(hami))
    (WORK / "host_vars").mkdir()
    (WORK / "host_vars/w1.yml").write_text("NPU_ADDRESSES: 10.20.0.11-18/24\n")
    provision("apply").expect(0)
    yield
    lab("down")


def with_every_gpu(name, **spec):
    """A pod such as NVIDIA's exporter, which reaches the GPUs with no limit."""
    one = pod(name, "sleep 999", env={"NVIDIA_VISIBLE_DEVICES": "all"}, **spec)
    one["spec"]["containers"][0]["securityContext"] = {"capabilities": {"add": ["SYS_ADMIN"]}}
    return one


def causes(run):
    return {(one["node"], one["id"]) for one in run.findings() if one["severity"] != "info"}


def shown(run):
    return "\n".join(map(json.dumps, run.findings())) or "no findings"


def leads(run, id, **parts):
    """The first finding, which must be that error, with each of these texts in its field."""
    first = run.expect(1).findings()[0]
    assert first["id"] == id, shown(run)
    assert not [name for name, text in parts.items() if text not in str(first[name])], shown(run)
    return first


def recovers():
    """Pods that a repair has restarted get a minute."""
    deadline = time.monotonic() + 60
    while causes(run := provision("doctor")) and time.monotonic() < deadline:
        pass
    assert not causes(run), shown(run)


def waits(name):
    return field(f"pod {name}", ".status.containerStatuses[0].state.waiting.reason") not in ("", "ContainerCreating")


def test_a_healthy_cluster_has_no_finding_and_is_left_as_it_was():
    def state():
        return [line for line in on("w1", STATE_OF_A_NODE).splitlines() if not line.startswith("/var/lib/")]

    before, run = state(), provision("doctor").expect(0)
    assert (run.findings(), state()) == ([], before), shown(run)
    assert [node["calls"] for node in run.document["nodes"]] == [2, 2, 2]
    assert causes(provision(FROM_OUTSIDE).expect(0)) == set()


def test_pods_and_a_dead_driver():
    crash = 'printf "fatal: <b>\\033[2J no database, password=$KEY\\n"; exit 3'
    pods = [
        with_every_gpu("gpu", nodeName="w2"),
        pod("crash", crash, env={"KEY": PLANTED}, nodeName="w1"),
        pod("absent", "true", f"{REGISTRY}/absent:1", nodeName="w1"),
        pod("greedy", "true", limits={"huawei.com/Ascend910": 9}),
        pod("elsewhere", "true", nodeSelector={"accelerator-type": "card"}),
    ]
    with faults.shell("w2", "touch /run/lab-hardware/dead", "rm /run/lab-hardware/dead"), created(*pods):
        eventually(lambda: all(map(waits, ("gpu", "crash", "absent"))))
        run = provision(f"doctor --save {WORK}/case --html {WORK}/page.html")
    leads(run, "nvidia-driver-unavailable", message="nvidia-smi fails", symptoms="default/gpu")
    assert causes(run) == {
        ("w2", "nvidia-driver-unavailable"),
        ("w1", "pod-failing"),
        ("w1", "pod-image-unavailable"),
        (None, "pod-pending"),
        (None, "accelerator-label-mismatch"),
    }, shown(run)
    assert "no database" in run.findings(id="pod-failing")[0]["evidence"]
    assert (
        PLANTED
        not in run.printed + gzip.decompress((WORK / "case").read_bytes()).decode() + (WORK / "page.html").read_text()
    )
    assert provision(f"doctor --from {WORK}/case").findings() == run.findings()


def test_a_gpu_daemonset_on_a_machine_with_no_usable_gpu(subtests):
    monitor = workload("DaemonSet", with_every_gpu("monitor", nodeSelector={"kubernetes.io/hostname": "w2"}))
    error, pods = "nvidia-container-cli: initialization error: driver error", "pods -l app=monitor"
    with faults.shell("w2", f"{EQUIP} cpu", f"{EQUIP} nvidia"), created(monitor):
        reach(pods, ".items[*].status", error)
        with subtests.test("its GPUs have left the bus"):
            found = leads(provision("doctor"), "accelerator-missing", node="w2", message="0000:10:00.0", evidence=error)
            (symptom,) = found["symptoms"]
            assert symptom.startswith("nvidia-driver-unavailable: default/monitor"), symptom
            assert "PCI bus" in symptom
        with subtests.test("a GPU is passed through, and has no driver"):
            on("w2", f"{EQUIP} nvidia bare")
            leads(provision("doctor"), "nvidia-driver-unavailable", message="no nvidia module", evidence=error)
        on("w2", f"{EQUIP} driver")
        kubectl(f"delete {pods}")
        reach(pods, ".items[*].status.containerStatuses[0].ready", "true")


def test_claims_under_a_trimmed_local_path_manifest(subtests):
    manifest = need(manifests.storage()[manifests.LOCAL_PATH], "local-path's manifest")
    namespace, *trimmed = yaml.safe_load_all(manifest.read_text())
    settings = next(one for one in trimmed if one["kind"] == "ConfigMap")
    settings["data"] = {"config.json": settings["data"]["config.json"]}
    volume = {"name": "data", "persistentVolumeClaim": {"claimName": "data"}}
    user = pod("database", "touch /data/table", volumes=[volume], restartPolicy="Never")
    user["spec"]["containers"][0]["volumeMounts"] = [{"name": "data", "mountPath": "/data"}]

    submit("create --validate=false", namespace)
    with contextlib.ExitStack() as claims:
        with created(*trimmed):
            claims.enter_context(created(claim("data"), claim("unused"), user))
            with subtests.test("the cause"):
                reach("pvc data", ".metadata.annotations", "selected-node")
                reach("pods -n local-path-storage", ".items[*].status", "exitCode")
                run = provision("doctor")
                found = leads(
                    run, "storage-provisioner-broken", message="lacks helperPod.yaml", evidence="default/data"
                )
                assert ("STORAGE" in found["fix"], "default/unused" in shown(run)) == (True, False), shown(run)
        configure(STORAGE="local-path")
        provision("apply").expect(0)
        with subtests.test("verify binds a claim"):
            checks = provision("verify --limit w2").expect(0).document["checks"]
            assert [one["result"] for one in checks if one["check"] == "storage"] == ["passed"], checks
        reach("pod database", ".status.phase", "Succeeded")
        # A claim that only waits for its first consumer is no fault.
        run = provision(FROM_OUTSIDE)
        assert (field("pvc unused", ".status.phase"), causes(run)) == ("Pending", set()), shown(run)


def second_scheduler(minor, config_version):
    """The real kube-scheduler of that release."""
    config = {"apiVersion": f"kubescheduler.config.k8s.io/{config_version}", "kind": "KubeSchedulerConfiguration"}
    config |= {"leaderElection": {"leaderElect": False}, "profiles": [{"schedulerName": "mine"}]}
    script = 'echo "$CONFIG" > /tmp/config; exec /usr/bin/kube-scheduler --config=/tmp/config'
    image, env = f"{REGISTRY}/kube-scheduler:v{programs.RELEASES[minor]}", {"CONFIG": json.dumps(config)}
    return workload("Deployment", pod("mine", script, image, env=env, serviceAccountName="mine", nodeName="w1"))


def test_a_second_scheduler_without_a_right_and_built_for_a_removed_api(subtests):
    account = [{"kind": "ServiceAccount", "name": "mine", "namespace": "default"}]
    bindings = [
        item("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", f"mine-{role}", subjects=account)
        | {"roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": f"system:{role}"}}
        for role in ("kube-scheduler", "volume-scheduler")
    ]
    job, right = pod("job", "sleep 999", schedulerName="mine"), "extension-apiserver-authentication"
    with created(item("v1", "ServiceAccount", "mine"), *bindings, second_scheduler("1.23", "v1beta3"), job):
        eventually(lambda: "could not find the requested resource" in kubectl("logs deployment/mine"), 120)
        run = provision("doctor")
        with subtests.test("both causes"):
            leads(run, "scheduler-rbac-missing", message=right, evidence="forbidden")
            assert [one["id"] for one in run.findings()[1:2]] == ["removed-api-version"], shown(run)
        try:
            kubectl(leads(run, "scheduler-rbac-missing")["fix"].removeprefix("kubectl "))
            with subtests.test("the right alone is not enough"):
                run = provision(f"{FROM_OUTSIDE} --pod default/job")
                leads(run, "removed-api-version", message="storage.k8s.io/v1beta1", evidence="CSIStorageCapacity")
            submit("replace --validate=false", second_scheduler("1.34", "v1"))
            reach("pod job", ".status.phase", "Running")
        finally:
            kubectl(f"delete rolebinding -n kube-system mine-{right}-reader --ignore-not-found")


def test_faults_that_need_a_person_are_found_side_by_side(subtests):
    caused = faults.for_a_person()
    with contextlib.ExitStack() as all_at_once:
        for (_, id), fault in caused.items():
            with subtests.test(f"cause {id}"):
                all_at_once.enter_context(fault)
        run = provision("doctor").expect(1)
    for node, id in caused:
        with subtests.test(id):
            assert run.findings(node=node, id=id, repair="manual"), shown(run)


def test_faults_of_nodes_are_found_and_apply_repairs_them(subtests):
    plain_runtime = f"sed -i /default_runtime_name/d {CONFIG_TOML}; {restart('containerd')}"
    on("w1", f"swapon /swapfile; systemctl restart kubelet; sysctl -w net.ipv4.ip_forward=0; {plain_runtime}")
    on(
        "w2",
        f"""
        cd /sys/bus/pci/devices; cp -a 0000:10:00.0 0000:99:00.0; echo 0x068000 > 0000:99:00.0/class
        cp /usr/lib/lab-hardware/nvidia-fabricmanager.service /etc/systemd/system
        ctr -n k8s.io images rm {REGISTRY}/library/busybox:1.36.1-musl
        sed -i 's/^cgroupDriver:.*/cgroupDriver: cgroupfs/' /var/lib/kubelet/config.yaml
        rm /dev/char/195:0; {plain_runtime}
        """,
    )
    with subtests.test("found"):
        eventually(lambda: "swap on" in on("w1", "journalctl -u kubelet -n 20") and not is_ready("w1"))
        run = provision("doctor").expect(1)
        assert causes(run) == {
            ("w1", "swap-enabled"),
            ("w1", "br-netfilter-missing"),
            ("w1", "ascend-runtime-missing"),
            ("w1", "runtime-config-overwritten"),
            ("w2", "nvidia-fabric-manager-down"),
            ("w2", "runtime-config-overwritten"),
            ("w2", "device-access-lost"),
            ("w2", "cgroup-driver-mismatch"),
            ("w2", "storage-helper-image-missing"),
        }, shown(run)
        assert {one["repair"] for one in run.findings()} == {"auto"}, shown(run)
        symptoms = {one["id"]: {line.split(":")[0] for line in one["symptoms"]} for one in run.findings()}
        assert {"service-failed", "node-not-ready"} <= symptoms["swap-enabled"], shown(run)
        assert "nvidia-runtime-not-default" in symptoms["nvidia-fabric-manager-down"], shown(run)
    provision("apply").expect(0)
    recovers()


@pytest.mark.parametrize(
    ("fault", "reason", "fix", "symptom"),
    [
        (faults.blocked_path_to_hami, "is blocked", "firewall", "default/train"),
        (faults.hami_without_endpoint, "no ready endpoint", "Ready", "default/train"),
        (faults.leaked_proxy, "to a proxy", faults.API_SERVER, "control-plane-proxy-leak"),
    ],
    ids=["path", "endpoint", "proxy"],
)
def test_why_the_api_server_does_not_reach_hami(fault, reason, fix, symptom, subtests):
    """Undoing each fault is the fix that its finding gives."""
    train = pod("train", "ls /dev/nvidia[0-9]", limits={"nvidia.com/gpu": 1}, restartPolicy="Never")

    def scheduler():
        return submit("create --validate=false --dry-run=server -o jsonpath={.spec.schedulerName}", train)

    with fault(), subtests.test("the cause"):
        eventually(lambda: scheduler() == "default-scheduler", 60)
        with created(train):
            reach("pod train", ".status.message", "no binding pod found on node w2")
            run = provision("doctor")
        leads(run, "hami-webhook-unreachable", message=reason, evidence="default/train", fix=fix, symptoms=symptom)
    eventually(lambda: scheduler() == "hami-scheduler", 120)
    with created(train):
        reach("pod train", ".status.phase", "Succeeded")


def test_with_the_api_down_a_hung_daemon_and_a_certificate_near_its_end():
    short = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=x -keyout /dev/null"
    on("m1", f"cd /etc/kubernetes; {short} -out pki/front-proxy-client.crt; mv manifests/etcd.yaml /root")
    on("w1", "systemctl kill --kill-who=main --signal=STOP containerd")
    eventually(lambda: not on("m1", "pidof etcd-3.5 || true"))
    run = provision("doctor").expect(1)
    assert {id for _, id in causes(run)} == {"control-plane-incomplete", "certificates-expired", "node-hung"}
    assert run.findings(id="control-plane-incomplete")[0]["symptoms"] == [
        "api-server-down: The API server does not answer."
    ]
    assert run.findings(id="not-examined")
