"""A cluster that someone else built: what `init` writes for it, and what a run leaves as it is."""

import pytest

from provision.cluster.plugins.module_utils.core import logins
from provision.commands import init, usage
from provision.config import load
from provision.features.addons.calico import CALICO_NODE
from provision.model.options import Options
from provision.model.outcome import Outcome
from tests.unit.driver.fleets import link

WORKER = "node-role.kubernetes.io/worker"
PROXY = "http://me:hunter2@proxy.example.com:3128"


@pytest.fixture
def theirs(built):
    """The recorded cluster, without any sign that we built it."""
    for name, parts in built.parts.items():
        parts["adopted"], parts["kubelet"]["drop_in"] = True, None
        for flags in ("running_flags", "next_flags"):
            del parts["kubelet"][flags]["node-ip"], parts["kubelet"][flags]["resolv-conf"]
        del built.registered(name)["annotations"]["provision.cluster/owned"]
    built.m1["cluster"]["daemonsets"][CALICO_NODE]["ours"] = False
    return built


def on_docker(fleet, **environment):
    for name, parts in fleet.parts.items():
        parts["kubelet"]["next_flags"]["container-runtime-endpoint"] = ["unix:///run/cri-dockerd.sock"]
        parts["proxy"]["docker"]["theirs"] = {key: logins.seal(value) for key, value in environment.items()}
        fleet.run_docker(name, "training")


def calico(method):
    variables = [{"name": "NODENAME", "valueFrom": {}}, {"name": "IP_AUTODETECTION_METHOD", "value": method}]
    return {"spec": {"template": {"spec": {"containers": [{"env": variables}]}}}}


@pytest.fixture
def write(theirs, monkeypatch, tmp_path):
    """Runs `init` as on the master, and gives the file with its nodes switched on, and what was said."""

    def run(**changes):
        found = {"membership": theirs.m1["membership"], "kubelet": theirs.m1["kubelet"], "environments": {}}
        found |= {"nodes": theirs.m1["cluster"]["nodes"], "calico": calico("interface=enp.*"), "insecure": []}
        monkeypatch.setattr(init, "_master", lambda: found | changes)
        monkeypatch.delenv("SUDO_USER", raising=False)
        monkeypatch.setenv("https_proxy", "http://only-this-shell.example.com:3128")
        path, outcome = tmp_path / "written.conf", Outcome("init")
        init.init(Options("init", path), outcome)
        assert load(path, {}).local
        path.write_text(path.read_text().replace("#MASTERS=", "MASTERS=").replace("#WORKERS=w1", "WORKERS=w1"))
        return load(path, {}), " ".join(outcome.next)

    return run


def test_init_describes_the_cluster(theirs, write):
    theirs.registered("m1")["taints"] = []
    config, _ = write(insecure=["registry.lab:5000"])
    assert (config.host_ip, config.k8s_version, config.container_runtime) == ("198.51.100.11", "1.34.3", "containerd")
    assert (config.pod_cidr, config.service_cidr) == ("192.168.0.0/16", "10.96.0.0/12")
    assert (config.image_registry, *config.insecure_registries) == ("registry.lab:5000", "registry.lab:5000")
    assert (config.ip_autodetection_iface, config.schedule_on_master, config.https_proxy) == ("enp.*", "yes", None)
    assert [(one.name, one.host) for one in config.masters + config.workers] == [
        (name, host) for host, name in theirs.hosts.items()
    ]


def test_init_needs_no_api_server(write):
    config, said = write(nodes={}, calico=None)
    assert (config.k8s_version, config.pod_cidr, config.schedule_on_master) == ("1.34.3", "192.168.0.0/16", "auto")
    assert "API server did not answer" in said


@pytest.mark.parametrize(
    ("repository", "mirror"),
    [("k8s.gcr.io", "auto"), ("registry.k8s.io", "auto"), ("registry.aliyuncs.com/google_containers", "cn")],
)
def test_a_public_repository_is_not_taken_for_the_sites_registry(theirs, write, repository, mirror):
    theirs.m1["membership"]["static_pods"]["kube-apiserver"]["image"] = f"{repository}/kube-apiserver:v1.34.3"
    config, _ = write()
    assert (config.image_registry, config.mirror) == (None, mirror)


def test_a_value_that_would_not_load_is_left_out_and_named(write):
    config, said = write(calico=calico("interface=(?=eth)"), environments={"containerd": {"https_proxy": "socks5://p"}})
    assert (config.ip_autodetection_iface, config.https_proxy) == (None, None)
    assert "IP_AUTODETECTION_IFACE is left out" in said and "HTTPS_PROXY is left out" in said


def test_dockers_own_proxy_is_written_down_and_restarts_nothing(theirs, write):
    environment = {"HTTP_PROXY": PROXY, "https_proxy": f"{PROXY}/", "NO_PROXY": "localhost,.corp"}
    on_docker(theirs, **environment)
    config, said = write(environments={"docker": environment})
    assert (config.container_runtime, config.https_proxy, "hunter2" in said) == ("docker", PROXY, False)
    assert [node.settings["proxy"]["proxy"] for node in theirs.observe(config)[1].nodes] == [{}, {}, {}]
    assert theirs.set(HTTP_PROXY=PROXY, NO_PROXY=".new").node("w1").settings["proxy"]["proxy"]


def test_adoption_changes_only_kubelets_flags_and_needs_no_consent(theirs):
    theirs.registered("m1")["taints"] = []
    theirs.registered("w1")["labels"][WORKER] = ""
    assert {(step.role, *step.consent) for step in theirs.steps()} == {("kubelet",)}
    assert ([finding.id for finding in theirs.findings()], theirs.desired.addons) == (["pod-network-foreign"], {})


def test_a_masters_taint_changes_only_when_env_conf_says_so(theirs):
    theirs.equip("m1", "nvidia")
    assert theirs.desired.labels["m1"]["taints"] is None
    assert theirs.set(SCHEDULE_ON_MASTER="yes").desired.labels["m1"]["taints"] == []


@pytest.mark.parametrize("file", ["10-flannel.conflist", "10-calico.conflist"])
def test_the_pod_network_is_left_alone_while_the_api_server_is_down(theirs, file):
    theirs.m1["cluster"], theirs.m1["facts"]["cni_files"] = {"error": "refused"}, [file]
    assert (theirs.desired.addons, theirs.found("cni-leftover")) == ({}, [])
    assert not [image for image in theirs.node("w1").settings["images"]["images"] if "calico" in image]
    theirs.m1["adopted"] = False
    assert "calico" in theirs.desired.addons


@pytest.mark.parametrize(
    ("files", "ours"), [(["10-kindnet.conflist"], False), (["10-calico.conflist"], True), ([], True)]
)
def test_calico_comes_only_once_no_other_network_shows(theirs, files, ours):
    del theirs.m1["cluster"]["daemonsets"][CALICO_NODE]
    theirs.m1["facts"]["cni_files"] = files
    assert ("calico" in theirs.desired.addons) is ours


def test_their_calico_may_use_another_network(theirs):
    theirs.w1["network"]["links"].append(link("enp9s0", "203.0.113.5/24"))
    assert theirs.set(IP_AUTODETECTION_IFACE="enp.*").found("calico-wrong-interface") == [("warning", "w1")]


def test_a_cluster_founded_with_no_pod_range_has_calicos(theirs):
    del theirs.m1["membership"]["static_pods"]["kube-controller-manager"]["flags"]["cluster-cidr"]
    theirs.m1["cluster"]["pools"] = ["fd00::/48", "10.7.0.0/16"]
    assert theirs.desired.pod_cidr == "10.7.0.0/16"


def test_a_worker_keeps_its_address_resolver_and_pause_image(theirs):
    theirs.w1["network"]["links"].append(link("bond0", "203.0.113.5/24"))
    theirs.registered("w1")["address"] = "203.0.113.5"
    theirs.w1["kubelet"]["config"] += "resolvConf: /etc/pods.conf\n"
    theirs.w1["containerd"]["text"] = '[plugins."io.containerd.grpc.v1.cri"]\n  sandbox_image = "theirs/pause:3.9"\n'
    roles = theirs.node("w1").settings
    assert (roles["kubelet"]["address"], roles["kubelet"]["resolv_conf"]) == ("203.0.113.5", "/etc/pods.conf")
    assert (roles["containerd"]["pause_image"], theirs.found("coredns-loop")) == ("theirs/pause:3.9", [])


def test_kubelets_eviction_settings_stay(theirs):
    on_docker(theirs)
    assert not theirs.node("w1").settings["kubelet"]["keep_images"]


def test_their_mindcluster_and_runtime_stay_and_get_no_volcano_unasked(theirs):
    theirs.equip("w1", "a2")
    theirs.deploy("mindcluster", ours=False, tag="v7.1.RC1")
    theirs.w1["ascend_runtime"]["version"] = "7.1.RC1"
    assert (theirs.desired.addons, [step for step in theirs.steps() if step.role == "ascend_runtime"]) == ({}, [])
    theirs.set(MINDCLUSTER_VERSION="26.1.0", VOLCANO="yes")
    assert [step.consent for step in theirs.steps() if step.role == "ascend_runtime"] == [{"package-change"}]
    assert list(theirs.desired.addons) == ["volcano"]


@pytest.mark.parametrize(
    ("key", "value", "way"),
    [
        ("K8S_VERSION", "1.35", "provision upgrade"),
        ("SERVICE_CIDR", "10.200.0.0/16", "new cluster"),
        ("CONTAINER_RUNTIME", "docker", "provision remove"),
    ],
)
def test_a_refused_setting_comes_with_the_way_to_change_it(theirs, key, value, way):
    refusal = [one for one in theirs.set(**{key: value}).findings() if one.id == "setting-immutable"][-1]
    assert (refusal.severity, way in refusal.fix) == ("error", True)


@pytest.mark.parametrize(
    ("socket", "runtime", "found"), [("cri-dockerd", "docker", []), ("crio", "containerd", ["w1"])]
)
def test_the_runtime_is_also_read_from_kubelets_file(theirs, socket, runtime, found):
    theirs.w1["kubelet"]["config"] = f"containerRuntimeEndpoint: unix:///run/{socket}.sock\n"
    assert theirs.node("w1").runtime == runtime
    assert theirs.found("runtime-unmanaged") == [("error", name) for name in found]


def test_another_clusters_node_shows_by_its_ca_file_too(theirs):
    theirs.w1["membership"]["authorities"] = {"ca.crt": "another"}
    assert theirs.found("kubeadm-leftover-state") == [("error", "w1")]


def test_that_refusal_cannot_be_skipped(theirs):
    outcome, skipped = Outcome("apply"), ["kubeadm-leftover-state", "clock-skew"]
    options = usage.keeping_refusals(Options("apply", theirs.folder, yes=True, skip_check=skipped), outcome)
    assert options.skip_check == ["clock-skew"]
    assert [one.message for one in outcome.findings] == ["kubeadm-leftover-state cannot be skipped."]
