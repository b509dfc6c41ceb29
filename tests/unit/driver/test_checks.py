import pytest

from provision.cluster.plugins.module_utils.host import firewall
from provision.model.snapshot import Invitation
from provision.planning import routes
from tests.unit.driver.fleets import PROXY, PUBLIC_SOURCES, failure, link
from tests.unit.driver.test_gaps import gap

PROGRAMS = {
    "runc": [{"path": "/usr/bin/runc", "version": "1.0.1", "error": ""}],
    "has_shim": True,
    "foreign_shim": None,
}
ERROR, WARNING = [("error", "w1")], [("warning", "w1")]
PAUSE, COREDNS = "registry.lab:5000/pause:3.10.1", "registry.lab:5000/coredns:v1.12.1"
GIB = 1 << 30


def test_healthy_fleets_give_no_finding(bare, built):
    assert bare.set(IP_AUTODETECTION_IFACE="enp.*").findings() == []
    assert built.findings() == []


@pytest.mark.parametrize(("name", "role"), [("m1", "master"), ("w1", "worker")])
def test_healthy_nodes_give_no_finding_in_local_mode(bare, built, name, role):
    assert bare.on_its_own(name, role).findings() == []
    assert built.on_its_own(name, role).findings() == []


@pytest.mark.parametrize(
    ("id", "part", "state", "expected"),
    [
        ("system-unsupported", "facts", {"os": {"ID": "alpine"}}, ERROR),
        ("system-unsupported", "facts", {"os": {"ID": "linuxmint", "ID_LIKE": "ubuntu debian"}}, WARNING),
        ("system-unsupported", "facts", {"machine": "riscv64"}, ERROR),
        ("system-unsupported", "facts", {"systemd": False}, ERROR),
        ("kernel-unsupported", "facts", {"kernel": "3.2.0-4-amd64"}, ERROR),
        ("cni-leftover", "facts", {"cni_files": ["10-flannel.conflist"]}, ERROR),
        ("cni-leftover", "facts", {"cni_files": ["05-cilium.conf", "calico-kubeconfig"]}, ERROR),
        ("firewall-blocks-cluster", "firewall", {"drops_input": True}, WARNING),
        ("firewall-blocks-cluster", "firewall", {"dormant": True}, WARNING),
        ("firewall-blocks-cluster", "network", {"master_error": "No route to host"}, ERROR),
        ("default-route-missing", "network", {"routes": []}, WARNING),
        ("kubeadm-leftover-state", "network", {"listening": [10250, 6443]}, ERROR),
        ("coredns-loop", "network", {"resolvers": {"/etc/resolv.conf": ["127.0.0.53"]}}, ERROR),
        ("coredns-loop", "network", {"resolvers": {"/etc/resolv.conf": []}}, ERROR),
        ("runtime-version-incompatible", "containerd", {"version": [1, 4, 13], "programs": PROGRAMS}, ERROR),
        ("docker-daemon-json-invalid", "docker", {"text": '{"debug": true,}'}, WARNING),
        ("package-repo-unusable", "probes", {"https://files.lab/k8s/v1.34/deb/": failure("missing")}, ERROR),
        ("mirror-path-mismatch", "probes", {COREDNS: failure("missing")}, ERROR),
        ("registry-plain-http", "probes", {COREDNS: failure("plain-http")}, ERROR),
        ("registry-login-needed", "probes", {COREDNS: failure("login")}, ERROR),
        ("image-wrong-architecture", "probes", {COREDNS: failure("wrong-architecture")}, ERROR),
        ("system-repo-unreachable", "probes", {"http://198.51.100.1/": failure("refused")}, WARNING),
        ("system-unsupported", "facts", {"package_manager": False}, ERROR),
        ("registry-unreachable", "probes", dict.fromkeys([PAUSE, COREDNS], failure("unreachable")), ERROR),
        ("pause-image-unreachable", "probes", {PAUSE: failure("unreachable")}, ERROR),
        ("disk-pressure-image-gc", "disks", {"/": {"size": 100, "free": 15, "inodes": 0}}, ERROR),
        ("disk-pressure-image-gc", "disks", {"/": {"size": 9, "free": 9, "inodes": 99, "free_inodes": 1}}, ERROR),
    ],
)
def test_a_fault_on_a_bare_worker_gives_that_finding_alone(bare, id, part, state, expected):
    bare.w1[part] |= state
    (finding,) = bare.findings()
    assert (finding.id, [(finding.severity, finding.node)]) == (id, expected)
    assert finding.message and finding.fix


def test_an_old_release_is_a_warning_that_names_a_newer_one(bare):
    finding = bare.set(K8S_VERSION="1.23").finding("kubernetes-end-of-life")
    assert (finding.severity, finding.node) == ("warning", None)
    assert "2023-02" in finding.message and "K8S_VERSION=1.34." in finding.fix


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"K8S_VERSION": "1.34"}, []),
        ({"K8S_VERSION": "1.34.1"}, [("error", None)]),
        ({"POD_CIDR": "10.244.0.0/16"}, [("error", None)]),
        ({"SERVICE_CIDR": "10.96.0.0/16"}, [("error", None)]),
        ({"IMAGE_REGISTRY": "registry.example.com"}, [("info", None)]),
        ({"WORKERS": "npu-1=198.51.100.21"}, WARNING),
        ({"WORKERS": "", "K8S_VERSION": "", "CONTAINER_RUNTIME": "docker"}, [("error", "m1")]),
    ],
)
def test_settings_that_cannot_change_in_place(built, settings, expected):
    assert built.set(**settings).found("setting-immutable") == expected


def test_a_cluster_of_an_unknown_version_blocks_all(built):
    built.m1["membership"]["static_pods"]["kube-apiserver"]["image"] = "registry.lab:5000/kube-apiserver:v1.99.0"
    assert built.set(K8S_VERSION="").found("setting-immutable") == [("error", None)]


def test_a_cluster_whose_version_cannot_be_read_blocks_all(built):
    del built.m1["membership"]["static_pods"]["kube-apiserver"]
    assert built.found("control-plane-incomplete") == [("error", None)]
    built.m1["membership"] |= {"unfinished": "init", "joined": False}
    assert built.found("control-plane-incomplete") == []


def test_a_worker_of_another_cluster(built):
    built.w1["membership"]["authorities"]["kubelet.conf"] = "another"
    assert built.found("kubeadm-leftover-state") == ERROR


def test_a_blank_master_beside_joined_workers_blocks_all(bare, built):
    bare.parts["w1"] = built.w1
    assert bare.found("kubeadm-leftover-state") == [("error", None)]


def test_our_own_interrupted_run_may_hold_the_ports(bare):
    bare.m1["network"]["listening"], bare.m1["membership"]["unfinished"] = [6443], "init"
    assert bare.findings() == []


def test_a_masters_host_ip_must_be_its_own(bare):
    finding = bare.on_its_own("m1", "master", host_ip="198.51.100.99").finding("node-ip-wrong")
    assert (finding.severity, finding.evidence) == ("error", "it has 198.51.100.11")
    assert "HOST_IP in env.conf (line" in finding.fix


def test_a_control_plane_cannot_move(built):
    built.move("m1", "198.51.100.12/24")
    assert built.set(MASTERS="198.51.100.12").found("node-ip-wrong") == [("error", "m1")]


def test_a_workers_wrong_address_is_repaired(built):
    built.m1["cluster"]["nodes"]["w1"]["address"] = "10.20.0.21"
    assert (built.found("node-ip-wrong"), built.finding("node-ip-wrong").repair) == (WARNING, "auto")


def test_two_nodes_with_one_address(bare):
    bare.w2["network"] = bare.w1["network"]
    assert bare.found("node-ip-wrong") == [("error", "w2")]


def test_a_proxy_in_the_control_plane(built):
    built.m1["membership"]["static_pods"]["kube-apiserver"]["proxy_variables"] = ["HTTPS_PROXY"]
    assert built.found("control-plane-proxy-leak") == [("warning", "m1")]


def test_a_node_that_is_not_ready(built):
    built.m1["cluster"]["nodes"]["w1"] |= {"ready": False, "why": "Kubelet stopped posting node status."}
    assert built.found("node-not-ready") == WARNING


def test_a_node_left_out_of_env_conf(built):
    assert "w2" in built.set(WORKERS="198.51.100.21").finding("node-not-listed").message


def test_host_vars_for_no_node(bare):
    for name in ("w1", "198.51.100.22", "w9"):
        bare.host_vars(name, "DATA_DIR: /data")
    assert "w9" in bare.finding("config-ignored-file").message


def test_an_unreachable_node_is_not_taken_for_unlisted(built):
    built.host_vars("w2", "DATA_DIR: /data")
    del built.parts["w2"]
    assert built.findings() == []


def test_someone_elses_pod_network_is_left_alone(built):
    built.m1["cluster"]["daemonsets"] = {"kube-flannel/kube-flannel-ds": {"image": "flannel:v0.26.1", "ours": False}}
    built.w1["facts"]["cni_files"] = ["10-flannel.conflist"]
    assert ([finding.id for finding in built.findings()], built.desired.addons) == (["pod-network-foreign"], {})


def test_cgroup_v1_matters_from_1_35(bare):
    bare.w1["facts"]["cgroup_v2"] = False
    assert bare.found("kernel-unsupported") == []
    assert bare.set(K8S_VERSION="1.35").found("kernel-unsupported") == WARNING
    assert ["SystemVerification" in bare.node(name).settings["join"]["ignore_preflight"] for name in ("w1", "w2")] == [
        True,
        False,
    ]


@pytest.mark.parametrize(("ignored", "severity"), [("", "error"), ("Mem", "error"), ("numcpu", "warning")])
def test_a_small_master(bare, ignored, severity):
    bare.m1["facts"]["cpus"] = 1
    assert bare.set(KUBEADM_IGNORE_PREFLIGHT=ignored).found("master-too-small") == [(severity, "m1")]


def test_the_install_counts_towards_a_full_disk(bare):
    bare.w1["disks"]["/var/lib/containerd"] |= {"size": 20 * GIB, "free": 5 * GIB}
    assert bare.finding("disk-pressure-image-gc").evidence == "/var/lib/containerd: 90% full after the install"


def test_a_rerun_does_not_count_what_is_installed_a_second_time(bare):
    bare.w1["disks"]["/var/lib/containerd"] |= {"size": 20 * GIB, "free": 5 * GIB}
    bare.w1["packages"]["installed"]["kubelet"] = {"version": "1.34.3-1.1", "held": True}
    assert bare.found("disk-pressure-image-gc") == ERROR
    bare.w1["images"]["containerd"] = bare.node("w1").settings["images"]["images"]
    assert bare.found("disk-pressure-image-gc") == []


@pytest.mark.parametrize("observer", ["packages", "images"])
def test_a_full_disk_is_named_when_it_has_cost_the_look_a_part(bare, observer):
    bare.w1["packages"]["installed"]["kubelet"] = {"version": "1.34.3-1.1", "held": True}
    bare.w1["gaps"] = [gap(observer, lost=True)]
    bare.w1["disks"]["/"]["free"] = 0
    assert bare.found("disk-pressure-image-gc") == ERROR


def test_a_full_disk_does_not_block_a_members_repairs(built):
    built.w1["disks"]["/"]["free"] = 0
    assert built.found("disk-pressure-image-gc") == WARNING


@pytest.mark.parametrize(("offset", "expected"), [((-40, 40), []), ((20, 25), WARNING), ((-95, -90), ERROR)])
def test_clock_skew_allows_for_the_round_trip(bare, offset, expected):
    bare.offsets["w1"] = offset
    assert bare.found("clock-skew") == expected


def test_a_join_line_shows_clock_skew_and_a_taken_name(bare):
    bare.on_its_own("w1", "worker").invitation = Invitation(None, "ca", "198.51.100.77", -90)
    assert bare.found("clock-skew") == bare.found("node-identity-duplicate") == ERROR


def test_an_upper_case_hostname(bare):
    bare.w1["facts"]["hostname"] = "W1"
    assert (bare.found("hostname-uppercase"), bare.finding("hostname-uppercase").repair) == (WARNING, "auto")


def test_hostnames_that_collide_once_folded(bare):
    bare.w2["facts"]["hostname"] = "W1"
    assert bare.found("node-identity-duplicate") == ERROR


def test_a_cloned_machine_id(bare):
    bare.w2["facts"]["machine_id"] = bare.w1["facts"]["machine_id"]
    assert bare.finding("node-identity-duplicate").message.startswith("w1, w2 have the same machine-id")


def test_a_closed_port_is_excused_only_while_the_masters_firewall_is_yet_to_be_opened(bare):
    bare.w1["network"]["master_error"], state = "timed out", bare.m1["firewall"]
    state["manager"] = "ufw"
    assert bare.found("firewall-blocks-cluster") == []
    state["rules"] = firewall.diff(state, bare.node("m1").settings["firewall"])[0].step[0]
    assert bare.found("firewall-blocks-cluster") == ERROR


def test_an_overlap_blocks_all_before_the_cluster_exists(bare):
    bare.w1["network"]["links"].append(link("eno2", "192.168.7.2/24"))
    assert bare.set(POD_CIDR="192.168.0.0/16").found("cidr-overlap") == [("error", None)]


def test_an_overlap_blocks_only_the_newcomer_afterwards(bare, built):
    bare.w1["network"]["links"].append(link("eno2", "192.168.7.2/24"))
    built.parts["w1"] = bare.w1
    assert built.found("cidr-overlap") == ERROR


def test_a_pool_outside_the_pod_range(built):
    built.m1["cluster"]["pools"] = ["10.244.0.0/16", "fd00::/48"]
    assert built.found("cidr-overlap") == [("warning", None)]


def test_calico_takes_the_last_interface_that_matches(bare):
    bare.w1["network"]["links"] += [link("enp189s0f1", "10.20.0.13/24"), link("enp190s0")]
    finding = bare.set(IP_AUTODETECTION_IFACE="enp.*").finding("calico-wrong-interface")
    assert finding.message == (
        '"enp.*" selects enp189s0f1 (10.20.0.13), but this node\'s address 198.51.100.21 is on enp1s0.'
    )
    assert finding.fix == 'remove IP_AUTODETECTION_IFACE from env.conf (line 9), or set it to "^enp1s0$".'


def test_a_pattern_that_matches_nothing(bare):
    bare.w1["network"]["links"][1]["name"] = "bond0"
    assert bare.set(IP_AUTODETECTION_IFACE="enp.*").found("calico-wrong-interface") == ERROR


def test_a_narrow_path_asks_for_the_mtu_that_cures_it(bare):
    bare.w1["network"]["path_mtu"] = 1400
    assert "CALICO_MTU=1380" in bare.finding("calico-mtu-too-large").fix
    assert bare.set(CALICO_MTU="1380").findings() == []


def test_bridged_virtual_machines(bare):
    bare.w1["network"]["links"].append(link("vnet0"))
    assert bare.found("bridged-guests-at-risk") == WARNING


def test_a_stub_resolver_is_bypassed(bare):
    behind = "/run/systemd/resolve/resolv.conf"
    bare.w1["network"]["resolvers"] = {"/etc/resolv.conf": ["127.0.0.53"], behind: ["198.51.100.1"]}
    assert (bare.found("coredns-loop"), bare.node("w1").settings["kubelet"]["resolv_conf"]) == (WARNING, behind)


def test_a_proxy_in_daemon_json(bare):
    bare.run_docker("w1")["text"] = '{"proxies": {}}'
    assert bare.set(K8S_VERSION="1.23", HTTP_PROXY=PROXY).found("runtime-proxy-overridden") == WARNING


def test_the_official_source_has_no_1_23(bare):
    bare.set(**PUBLIC_SOURCES, K8S_VERSION="1.23", MIRROR="official", WORKERS="")
    assert "MIRROR=cn" in bare.finding("package-repo-unusable").fix


def test_a_dead_registry_matters_only_for_an_image_that_is_missing(built):
    built.w1["probes"][COREDNS] = failure("unreachable")
    assert built.findings() == []
    built.w1["images"]["containerd"].remove(COREDNS)
    assert built.found("registry-unreachable") == ERROR


def test_a_dead_registry_does_not_keep_a_members_runtime_stopped(built):
    built.w1["probes"][COREDNS], built.w1["images"]["containerd"] = failure("unreachable"), []
    built.w1["containerd"]["service"]["active"] = False
    assert built.found("registry-unreachable") == WARNING


def test_a_member_that_lost_an_image_needs_a_second_look(built):
    built.w1["images"]["containerd"].remove(PAUSE)
    desired = built.desired
    assert [routes.needs_another_look(node, desired) for node in desired.nodes] == [False, True, False]
    assert set(routes.further(desired.nodes[1], desired)["images"]) == {PAUSE}
