"""A cluster whose nodes reach nothing but a proxy, past failing mirrors, on the oldest Python and the newest runtimes.

The tests share one lab and run in order.
"""

import json
import shutil
import subprocess
import threading
from functools import partial
from urllib.parse import quote

import pytest

from lab import hub, nodes, pythons, repositories
from lab.cache import CHECKOUT, sh
from lab.keys import keys
from lab.network import HUB, PRIVATE_REGISTRY, REGISTRY_LOGIN, RUN, WORK, address, inside
from provision.transport.runner import link_collection
from tests import support
from tests.cluster.drifts import daemon_environment, node_object
from tests.support import STATE_OF_A_NODE, configure, eventually, kubectl, lab, need, on, put, send

NODES = ("m1", "w1", "w2")
#: Each worker's later Debian, with its containerd and Docker.
NEWER = {"w1": ("trixie", "1.7.", "26."), "w2": ("sid", "2.", "28.")}
USER, PASSWORD = "ops", r"""s3cr:$(id)#/?&%E4"'\!"""
STORE = hub.STORE / "docker/registry/v2/repositories"
FENCE = f"for port in 80 443 5000 5001; do ip rule add to {HUB}/30 ipproto 6 dport $port prohibit; done"


def proxy(password=PASSWORD):
    return f"http://{USER}:{quote(password, safe='')}@{HUB}:3129"


@pytest.fixture(scope="module")
def provision():
    need(shutil.which("micromamba"), "micromamba, for other Pythons")
    old, driver = pythons.python("3.7"), pythons.driver("3.10", "ansible-core<2.17")
    lab("up")
    (RUN / "dead").write_text("registry.k8s.io\n")
    hub.proxy("fence", 3129, f'BasicAuth {USER} {PASSWORD}\nFilter "{RUN}/dead"\n')
    shutil.rmtree(STORE / "google_containers/pause/_manifests/tags/3.10.1")
    (STORE / "registry.k8s.io").mkdir()
    sh(
        "cp",
        "-al",
        *STORE.glob("kube-*"),
        STORE / "etcd",
        STORE / "pause",
        STORE / "coredns",
        STORE / "registry.k8s.io",
    )
    for node in NODES:
        send(node, old, "bin", "lib", "ssl")
        on(node, f"rm /usr/local/share/ca-certificates/lab.crt; update-ca-certificates --fresh; {FENCE}")
    for node, (suite, *_) in NEWER.items():
        (RUN / "files" / suite).symlink_to(repositories.newer(suite))
        put(node, "/etc/apt/sources.list.d/newer.list", f"deb http://{HUB}/{suite}/ ./\n")
    configure(
        **dict.fromkeys(["IMAGE_REGISTRY", "INSECURE_REGISTRIES", "REGISTRY_MIRRORS", "PACKAGE_MIRROR", "FILE_MIRROR"])
    )
    configure(HTTP_PROXY=proxy(), CA_BUNDLE=str(keys() / "ca.crt"), NODE_PYTHON=str(old / "bin/python3"))
    configure(REGISTRY_LOGINS=f"{':'.join(REGISTRY_LOGIN)}@{PRIVATE_REGISTRY}")
    yield partial(support.provision, program=driver)
    lab("down")


@pytest.mark.parametrize(
    ("change", "id", "evidence"),
    [
        ({"HTTP_PROXY": None}, "registry-unreachable", "Permission denied"),
        ({"HTTP_PROXY": proxy("wrong")}, "proxy-login-refused", "Tunnel connection failed"),
        ({"CA_BUNDLE": None}, "certificate-untrusted", "issued by CN=provision lab"),
    ],
)
def test_with_no_usable_source_the_cause_is_named_and_nothing_changes(provision, change, id, evidence):
    before = support.state_before_a_run("m1")
    run = provision("apply --yes", configure("broken.conf", WORKERS=None, **change)).expect(1)
    assert evidence in run.findings(id=id, node="m1")[0]["evidence"]
    assert on("m1", STATE_OF_A_NODE) == before


@pytest.fixture(scope="module")
def built(provision):
    """The run, and the command lines that were seen here and on the master meanwhile."""
    seen, ended = set(), threading.Event()

    def watch():
        while not ended.wait(2):
            seen.update(sh("ps", "-eo", "args").splitlines(), on("m1", "ps -eo args").splitlines())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        return provision("apply").expect(0), "\n".join(seen)
    finally:
        ended.set()
        watcher.join()


def test_the_third_mirror_builds_the_cluster_and_the_run_says_so(built):
    (note,) = built[0].findings(id="mirror-passed-over")
    assert note["message"] == "The images of kubernetes come from m.daocloud.io."
    assert [line.split("/")[2] for line in note["evidence"].splitlines()] == [
        "registry.k8s.io",
        "registry.cn-hangzhou.aliyuncs.com",
    ]
    assert "m.daocloud.io/registry.k8s.io/coredns/coredns" in kubectl("get deployment coredns -n kube-system -o json")


def test_the_minors_expired_key_is_replaced_by_a_newer_minors_copy(built):
    assert (RUN / "files/core:/stable:/v1.34/deb/Release.key").resolve().name == "Expired.key"
    on_the_node = on("m1", "cat /etc/apt/keyrings/provision-kubernetes.asc")
    assert on_the_node.split() == (keys() / "Release.key").read_text().split()


def test_newer_containerds_pull_a_private_image_for_a_pod(built):
    for node, (_, version, _) in NEWER.items():
        assert node_object(node)["status"]["nodeInfo"]["containerRuntimeVersion"].startswith(f"containerd://{version}")
        placement = json.dumps({"spec": {"nodeName": node}})
        kubectl(f"run {node} --image={PRIVATE_REGISTRY}/busybox:lab --restart=Never --overrides='{placement}' -- true")
    eventually(lambda: kubectl("get pods -o jsonpath={.items[*].status.phase}") == "Succeeded Succeeded")


def test_the_proxy_sees_no_cluster_traffic_and_no_one_sees_the_passwords(built):
    run, processes = built
    passed = (RUN / "fence.log").read_text()
    assert "m.daocloud.io:443" in passed
    requests = "".join(line for line in passed.splitlines() if "Request (" in line)
    assert not [place for place in (*map(address, NODES), "10.96.", "192.168.", ".svc") if place in requests]
    assert "kubeadm init" in processes
    stored = "".join(path.read_text(errors="replace") for path in (WORK / ".provision").rglob("*") if path.is_file())
    shown = run.printed + processes + stored + kubectl("get pods -A -o json") + on("m1", "journalctl -o cat")
    assert not [secret for secret in ("s3cr", "r3g") if secret in shown]


def test_a_rerun_keeps_the_mirror_and_the_proxy_leaves_with_its_key(provision, built):
    provision("plan").expect(0)
    provision("apply --limit w2 --yes --allow remove-settings", configure("direct.conf", HTTP_PROXY=None)).expect(0)
    assert not [line for line in daemon_environment("w2", "containerd") if "proxy" in line.lower()]


def test_an_image_of_the_users_reaches_kubelets_store_once(provision, built):
    archive = f"docker-archive:{WORK}/mine.tar:mindie:2.0"
    sh(*inside("skopeo", "copy", "--src-tls-verify=false", "docker://registry.lab:5000/busybox:lab", archive))
    loaded = provision(f"images load {WORK}/mine.tar").expect(0)
    assert {change["node"] for change in loaded.changes("done", target="docker.io/library/mindie:2.0")} == set(NODES)
    assert provision(f"images load {WORK}/mine.tar").expect(0).changes() == []
    kubectl("run mine --image=mindie:2.0 --image-pull-policy=Never --restart=Never -- true")
    eventually(lambda: kubectl("get pod mine -o jsonpath={.status.phase}") == "Succeeded")


@pytest.mark.parametrize("node", NEWER)
def test_newer_dockers_load_our_settings(built, node):
    on(node, "for port in 80 443 5000 5001; do ip rule del ipproto 6 dport $port prohibit; done")
    settings = {"packages": ["docker.io", "docker-cli"], "data_root": "", "proxy": {}}
    settings |= {"mirrors": ["http://registry.lab:5000"], "insecure": ["registry.lab:5000"]}
    link_collection(CHECKOUT / ".ansible/collections")
    login = ["-i", f"{address(node)},", "-u", "root", "--private-key", WORK / "id_ed25519"]
    role = [
        "-m",
        "include_role",
        "-a",
        "name=provision.cluster.docker",
        "-e",
        json.dumps({"docker_settings": settings}),
    ]
    environment = nodes.environment() | {"ANSIBLE_COLLECTIONS_PATH": str(CHECKOUT / ".ansible/collections")}
    for outcome in ("CHANGED", "SUCCESS"):
        done = subprocess.run(
            inside("ansible", "all", *login, *role), env=environment, input="", capture_output=True, text=True
        )
        assert (done.returncode, "CHANGED" in done.stdout) == (0, outcome == "CHANGED"), done.stdout + done.stderr
    version, driver = on(node, "docker info -f '{{.ServerVersion}} {{.CgroupDriver}}'").split()
    assert (version.startswith(NEWER[node][2]), driver) == (True, "systemd")
    on(node, "docker run --rm --network none busybox:lab true")
