"""A master, a plain worker and one with GPUs, from bare nodes through drift. The tests run in order."""

import json
import stat

import pytest

from lab import vendors
from lab.network import HUB, PROXY, REGISTRY, RUN, WORK
from provision.store import backups
from tests.cluster import drifts, planted, workloads
from tests.cluster.drifts import CONFIG_TOML, DAEMON_JSON, edit_daemon_json, is_ready, node_object
from tests.support import STATE_OF_A_NODE, configure, eventually, kubectl, lab, main_pid, need, on, provision, put

NODES = ("m1", "w1", "w2")
PASSWORD = "s3cr%40t%24%22"
FOREIGN_DROP_IN = '[Service]\nEnvironment="NO_PROXY=.corp.example"\nEnvironment="THEIRS=kept"\n'
FOREIGN_TOML = '# Theirs.\nversion = 2\noom_score = -500\n\n[debug]\n  level = "info" # Keep this.\n'


@pytest.fixture(scope="module")
def runtime(request):
    """Starts the lab, with someone else's settings already on w1."""
    k8s = request.config.getoption("--k8s")
    name = "docker" if k8s == "1.23" else "containerd"
    need(vendors.available(), "The vendors' real manifests")
    lab("up", "--k8s", k8s, "--workers", "cpu,nvidia")
    # The product's default sources, which the hub plays, through its proxy. tinyproxy drops repeated Accept headers
    # from plain HTTP, so the lab's own registry is reached directly.
    configure(IMAGE_REGISTRY=None, PACKAGE_MIRROR=None, FILE_MIRROR=None, NODE_LABELS="site=lab", VOLCANO="no")
    configure(HTTP_PROXY=PROXY.replace("//", f"//ops:{PASSWORD}@"), NO_PROXY="registry.lab")
    (WORK / "host_vars").mkdir()
    (WORK / "host_vars/w2.yml").write_text("NODE_LABELS: {rack: '7'}\n")
    put("w1", f"/etc/systemd/system/{name}.service.d/theirs.conf", FOREIGN_DROP_IN)
    put("w1", *((DAEMON_JSON, '{"shutdown-timeout": 12}') if name == "docker" else (CONFIG_TOML, FOREIGN_TOML)))
    yield name
    lab("down")


@pytest.fixture(scope="module")
def built(runtime):
    return provision("master").expect(0), provision("worker").expect(0)


def test_looking_at_bare_nodes_changes_nothing(runtime):
    before = {node: on(node, STATE_OF_A_NODE).splitlines() for node in NODES}
    checked, planned = provision("precheck").expect(0), provision("plan").expect(3)
    assert {node: on(node, STATE_OF_A_NODE).splitlines() for node in NODES} == before
    assert [node["calls"] for node in checked.document["nodes"]] == [1, 1, 2]
    assert checked.findings(id="swap-enabled", node="w1", severity="warning", repair="auto")
    assert planned.changes("planned", node="m1", role="control_plane")


def test_master_then_worker_leave_every_node_ready(built, runtime):
    assert all(map(is_ready, NODES))
    assert built[0].document["join"].startswith("kubeadm join 198.51.100.11:6443 --token ")
    assert {change["node"] for change in built[0].changes("done")} == {"m1", None}
    assert {change["node"] for change in built[1].changes("done")} == {"w1", "w2"}
    assert node_object("w1")["status"]["nodeInfo"]["containerRuntimeVersion"].startswith(runtime)
    assert int(on("m1", "grep -h VmLck /proc/$(pidof -s kube-apiserver)/status").split()[1]), "KUBEADM_PATCHES"
    assert (WORK / "home/.kube/config").read_text() == (WORK / ".provision/kubeconfig").read_text()


def test_a_pod_gets_the_gpu_that_it_asks_for(built):
    assert node_object("w2")["status"]["allocatable"]["nvidia.com/gpu"] == "4"
    (pod,) = built[1].document["example_pods"]
    with workloads.created(pod):
        workloads.reach(f"pod {pod['metadata']['name']}", ".status.phase", "Succeeded")
        assert len(kubectl(f"logs {pod['metadata']['name']}").split()) == 1


def test_a_secret_is_audited_and_in_none_of_etcds_files(built):
    planted.plant("login")
    assert (planted.reads("login"), planted.files_with("login", "m1")) == (True, [])
    assert planted.is_audited("login", "m1")


def test_a_pod_resolves_a_service_through_dns_on_another_node(built):
    pods = json.loads(kubectl("get pods -n kube-system -l k8s-app=kube-dns -o json"))["items"]
    hosts = [pod["spec"].get("nodeName") for pod in pods]
    worker = "w2" if "w1" in hosts else "w1"
    assert worker not in hosts
    placement = json.dumps({"spec": {"nodeName": worker}})
    lookup = "until nslookup kubernetes.default.svc.cluster.local; do sleep 1; done"
    kubectl(f"run dns --image={REGISTRY}/busybox:lab --restart=Never --overrides='{placement}' -- sh -c '{lookup}'")
    eventually(lambda: kubectl("get pod dns -o jsonpath={.status.phase}") == "Succeeded")
    assert "Address: 10.96.0.1" in kubectl("logs dns")


def test_nodes_carry_our_labels_and_the_users(built):
    labels = {name: node_object(name)["metadata"]["labels"] for name in NODES}
    assert labels["m1"]["masterselector"] == "dls-master-node"
    assert "node-role.kubernetes.io/worker" not in labels["m1"]
    assert {"node-role.kubernetes.io/worker": "worker", "host-arch": "huawei-x86", "site": "lab"}.items() <= labels[
        "w1"
    ].items()
    assert (labels["w1"].get("rack"), labels["w2"]["rack"]) == (None, "7")


def test_the_proxy_reaches_the_runtime_and_no_pod(built, runtime):
    environment = dict(line.split("=", 1) for line in drifts.daemon_environment("w1", runtime))
    assert environment["HTTPS_PROXY"] == f"http://ops:{PASSWORD}@{HUB}:3128"
    assert {"198.51.100.0/24", "192.168.0.0/16", "10.96.0.0/12", ".corp.example"} <= set(
        environment["NO_PROXY"].split(",")
    )
    assert "_proxy" not in kubectl("get pods -n kube-system -o json").lower()
    passed = (RUN / "proxy.log").read_text()
    assert "registry.k8s.io:443" in passed
    assert "198.51.100.11:6443" not in passed


def test_no_secret_is_printed_or_stored(built):
    token = built[0].document["join"].split()[4]
    stored = "".join(path.read_text() for path in (WORK / ".provision").rglob("*") if path.is_file())
    stored += kubectl("get configmap provision-applied -n kube-system -o json")
    journal = on("w1", "journalctl -o cat")
    assert "s3cr" not in built[0].printed + built[1].printed + stored + journal
    assert token not in stored
    assert stat.S_IMODE((WORK / ".provision").stat().st_mode) == 0o700


def test_a_second_apply_changes_and_restarts_nothing(built, runtime):
    def processes():
        return [main_pid(node, service) for node in NODES for service in (runtime, "kubelet")], on(
            "m1", "pidof kube-apiserver"
        )

    before, again = processes(), provision("apply").expect(0)
    assert again.changes() == []
    assert [finding["id"] for finding in again.findings() if finding["id"] != "kubernetes-end-of-life"] == []
    assert again.node("w1")["calls"] <= 15
    assert provision("plan").expect(0).changes() == []
    assert processes() == before


def test_status_has_a_row_for_each_node_and_addon(built):
    status = provision("status").expect(0).document
    assert [(node["name"], node["state"]) for node in status["nodes"]] == [(name, "Ready") for name in NODES]
    assert {"name": "kube-system/calico-node", "ready": 3, "wanted": 3}.items() <= status["addons"][0].items()


@pytest.mark.parametrize("number", [0, *(pytest.param(number, marks=pytest.mark.long) for number in (1, 2))])
def test_drift_is_shown_and_repaired(built, runtime, number, subtests):
    chosen = drifts.rounds(runtime)[number]
    for drift in chosen:
        drift.cause()
    planned = provision("plan").expect(3)
    provision("apply --yes").expect(0)
    for drift in chosen:
        with subtests.test(drift.name):
            assert any(
                drift.text in change["summary"] + change["diff"] for change in planned.changes("planned", **drift.shown)
            ), planned.printed
            assert drift.repaired()
    provision("plan").expect(0)


def test_other_peoples_settings_survive(built, runtime):
    assert "THEIRS=kept" in drifts.daemon_environment("w1", runtime)
    assert on("w1", f"cat /etc/systemd/system/{runtime}.service.d/theirs.conf") == FOREIGN_DROP_IN.strip()
    if runtime == "docker":
        assert json.loads(on("w1", f"cat {DAEMON_JSON}"))["shutdown-timeout"] == 12
    else:
        assert set(FOREIGN_TOML.splitlines()) <= set(on("w1", f"cat {CONFIG_TOML}").splitlines())


def test_a_settings_file_that_does_not_parse_is_left_alone(built, runtime):
    path, broken = (
        (DAEMON_JSON, '{\n"debug": false\n"labels": []\n}\n')
        if runtime == "docker"
        else (CONFIG_TOML, "version = 2\n\n[[\n")
    )
    on("w2", f"cp -p {path} /root/right")
    put("w2", path, broken)
    on("w1", "swapon /swapfile")
    refused = provision("apply --yes").expect(1)
    assert on("w2", f"cat {path}; echo .") == f"{broken}."
    on("w2", f"cp -p /root/right {path}")
    (error,) = refused.findings(severity="error")
    assert (error["node"], "line 3" in error["message"]) == ("w2", True)
    assert [refused.node(name)["outcome"] for name in NODES] == ["ok", "changed", "failed"]


def test_a_docker_restart_waits_while_someone_elses_container_runs(built, runtime):
    if runtime != "docker":
        pytest.skip("containers outlive a restart of containerd")
    on("w2", f"docker run -d --name training --network none {REGISTRY}/busybox:lab tail -f /dev/null")
    edit_daemon_json("w2", lambda settings: settings.update({"log-driver": "local"}))
    configure(NO_PROXY="registry.lab,.new.example")
    before = main_pid("w2", "docker"), on("w2", f"cat /etc/provision/docker.env {DAEMON_JSON}")

    held = provision("apply --limit w2").expect(3)
    (restart,) = held.changes("held", target="docker.service")
    assert "training" in restart["diff"]
    assert 'log-driver: "local"' in restart["diff"]
    assert (main_pid("w2", "docker"), on("w2", f"cat /etc/provision/docker.env {DAEMON_JSON}")) == before
    assert on("w2", "docker inspect -f '{{.State.Running}}' training") == "true"

    provision("apply --limit w2 --yes").expect(0)
    assert any(".new.example" in line for line in drifts.daemon_environment("w2", "docker"))
    assert "nodefs.available<10%" in on("w2", "ps -o args= -C kubelet")


def test_settings_taken_out_of_env_conf_leave_the_node_with_their_own_consent(built, runtime):
    configure(HTTP_PROXY=None, NO_PROXY=None, REGISTRY_MIRRORS=None, NODE_LABELS=None)
    assert provision("apply --limit w1 --yes").expect(3).changes("done") == []
    provision("apply --limit w1 --yes --allow remove-settings").expect(0)
    assert not any(line.upper().startswith("HTTP") for line in drifts.daemon_environment("w1", runtime))
    assert "site" not in node_object("w1")["metadata"]["labels"]
    assert node_object("w2")["metadata"]["labels"]["site"] == "lab"
    if runtime == "docker":
        assert on("w1", "docker info -f '{{.RegistryConfig.Mirrors}}'") == "[]"
    else:
        on("w1", f"test ! -e {drifts.HUB_MIRROR}")


def test_certificates_are_listed_and_a_backup_is_written(built):
    listed = provision("certs").expect(0).document["certificates"]
    assert {one["node"] for one in listed if "kubelet-client" in one["path"] and one["days"] > 360} == set(NODES)
    provision(f"backup {WORK}/cluster.backup").expect(0)
    assert backups.verify(WORK / "cluster.backup")["running"]["pod_cidr"] == "192.168.0.0/16"


@pytest.mark.long
def test_a_removed_worker_can_be_added_again(built):
    assert provision("remove w1").expect(3).changes("held", target="node/w1")
    provision("remove w1 --yes --allow unowned-pods").expect(0)
    assert "node/w1" not in kubectl("get nodes -o name")
    assert on("w1", "pgrep -l 'kube|pause' || :") == ""
    provision("worker --limit w1 --yes").expect(0)
    assert is_ready("w1")
