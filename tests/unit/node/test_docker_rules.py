"""What Docker would refuse is foreseen, and what it takes is let through."""

import json

import pytest

from provision.cluster.plugins.module_utils.runtime import docker, docker_settings
from tests.unit.node.runtime_states import sample
from tests.unit.node.states import bare, consents, refusal, running, summaries
from tests.unit.node.test_docker import MIRROR, SYSTEMD, live, node, want

ASCEND = {"name": "ascend", "path": "/opt/ascend-docker-runtime", "fault": "ascend-runtime-missing"}
OLD, NEW = [20, 10, 24], [28, 5, 2]


def on(version, document, **changes):
    return node({}, version=version, text=json.dumps(document, indent=1)) | changes


@pytest.mark.parametrize(
    ("version", "document", "cause"),
    [
        (OLD, {"registry-mirrors": [MIRROR, "hub.example.com"]}, "line 4: the mirror hub.example.com must start"),
        ([], {"registry-mirrors": ["hub.example.com:5000"]}, "must start with https://"),
        (OLD, {"registry-mirrors": [f"{MIRROR}/v2"]}, "must end after its host"),
        ([24, 0, 7], {"registry-mirrors": [f"{MIRROR}/v2"]}, "must end after its host"),
        (NEW, {"registry-mirrors": ["https://me:secret@hub.example"]}, "https://***@hub.example must not hold a login"),
        (NEW, {"insecure-registries": ["harbor.example/library"]}, "must be HOST"),
        (OLD, {"debug": True, "registry-mirror": []}, "line 3: Docker has no option registry-mirror, but it has"),
        (OLD, {"proxies": {"http-proxy": "http://proxy.example"}}, "no option http-proxy"),
        ([], {"proxies": {"default": {}}}, "no option default"),
        (OLD, {"log-opts": {"max-file": 3}}, 'log-opts must be like {"name": "text"}'),
        (OLD, {"mtu": "1450"}, "mtu must be like 1"),
        (OLD, {"dns": [8]}, "dns must be like"),
        (OLD, {"dns": ["dns.example"]}, "must be an IP address"),
        (OLD, {"log-driver": "journald", "log-opts": {"max-size": "1m"}}, "line 4: the log driver journald has no"),
        (OLD, {"log-opts": {"max-size": "big"}}, "max-size must be like"),
        (OLD, {"log-opts": {"max-size": "1m", "compress": "true"}}, "json-file compresses only with"),
        (OLD, {"log-driver": "local", "log-opts": {"max-file": "1"}}, "local compresses only with"),
        (OLD, {"log-driver": "loki"}, "no log driver loki"),
        (NEW, {"storage-driver": "devicemapper"}, "Docker 25 dropped"),
        (OLD, {"storage-driver": "overlayfs"}, "no storage driver overlayfs"),
        (NEW, {"storage-opts": ["overlay2.override_kernel_check=true"]}, "overlay2 has no option"),
        (OLD, {"storage-opts": ["dm.basesize=20G"]}, "overlay2 has no option dm.basesize"),
        (OLD, {"storage-driver": "btrfs"}, "btrfs cannot use /var/lib/docker, on ext4"),
        (OLD, {"storage-opts": ["overlay2.size=20G"]}, "on xfs with pquota"),
        (OLD, {"bridge": "br0", "bip": "198.51.100.1/24"}, "exclude each other"),
        (OLD, {"bip": "198.51.100.1"}, "prefix length"),
        (OLD, {"icc": False, "iptables": False}, "cannot both be false"),
        (OLD, {"ipv6": True}, "only with fixed-cidr-v6"),
        (OLD, {"graph": "/a", "data-root": "/b"}, "exclude each other"),
        (OLD, {"cgroup-parent": "/docker"}, "name.slice"),
        (OLD, {"userns-remap": "default"}, "no privileged pod"),
        (OLD, {"runtimes": {"runc": {"path": "/opt/runc"}}}, "reserved"),
        (NEW, {"runtimes": {"kata": {}}}, "either a path or"),
        (OLD, {"hosts": ["tcp://127.0.0.1:2375"]}, "leaves out unix://"),
        (OLD, {"default-ulimits": {"nofile": {"Hard": "65536"}}}, "must be numbers"),
        (OLD, {"authorization-plugins": ["opa"]}, "Docker has none"),
    ],
)
def test_what_docker_would_refuse_is_named_with_its_line(version, document, cause):
    problem = refusal(docker.diff, on(version, document), want())
    assert problem["id"] == "docker-daemon-json-invalid"
    assert cause in problem["message"]


@pytest.mark.parametrize(
    ("version", "document", "changes"),
    [
        (NEW, {"registry-mirrors": [f"{MIRROR}/v2"], "ipv6": True, "ip6tables": True}, {}),
        (OLD, {"insecure-registries": ["http://a.example:5000", "10.0.0.0/8", "[fd00::1]:5000"], "dns": None}, {}),
        (OLD, {"storage-driver": "overlay2", "storage-opts": ["overlay2.override_kernel_check=true"]}, {}),
        (OLD, {"log-opts": {"max-size": "100m", "max-file": "3", "tag": None}, "builder": {"gc": {}}}, {}),
        (OLD, {"default-ulimits": {"memlock": {"Name": "memlock", "Hard": -1, "Soft": -1}}}, {}),
        (OLD, {"default-address-pools": [{"base": "10.200.0.0/16", "size": 24}], "hosts": ["unix://"]}, {}),
        (OLD, {"storage-opts": ["overlay2.size=20G"]}, {"store_mount": {"type": "xfs", "options": ["prjquota"]}}),
        (OLD, {"log-driver": "loki"}, {"has_plugins": True}),
        (OLD, {}, {"flags": {"H": ["tcp://127.0.0.1:2375", "unix://var/run/docker.sock"]}}),
        ([18, 9, 0], {"hook-spec": "/etc/docker/hooks.json"}, {"own_options": ["hook-spec"]}),
        ([29, 1, 3], {"storage-driver": "overlayfs", "tomorrow": 1}, {"own_options": ["tomorrow"]}),
        (NEW, {"default-runtime": "io.containerd.kata.v2"}, {}),
    ],
)
def test_what_docker_takes_passes(version, document, changes):
    assert summaries(docker.diff(on(version, document, **changes), want())) == ["Set exec-opts"]


@pytest.mark.parametrize(
    ("state", "cause"),
    [
        (on(OLD, {}, flags={"H": ["fd://"], "registry-mirror": ["hub.example.com"]}), "hub.example.com must start"),
        (on(OLD, {}, flags={"insecure-registy": ["a.example"]}), "no flag --insecure-registy"),
        (on(NEW, {}, flags={"graph": ["/data"]}, rejection="unknown flag: --graph"), "unknown flag: --graph"),
    ],
)
def test_a_bad_flag_is_laid_to_the_unit(state, cause):
    problem = refusal(docker.diff, state, want())
    assert (problem["id"], cause in problem["message"]) == ("runtime-flag-invalid", True)


def test_the_validators_word_counts():
    said = "the following directives don't match any configuration option: graph"
    problem = refusal(
        docker.diff, on(NEW, {"debug": True, "graph": "/data"}, own_options=["graph"], rejection=said), want()
    )
    assert f"line 3: dockerd says: {said}" in problem["message"]


def test_hosts_clashes_with_the_unit_that_the_package_will_bring():
    state = bare("docker", text='{"hosts": ["unix:///var/run/docker.sock"]}')
    assert refusal(docker.diff, state, want())["id"] == "docker-flag-conflict"
    assert summaries(docker.diff(state, want(packages=["docker-engine"])))[-1] == "Install docker-engine"


def test_a_byte_order_mark_is_refused_only_where_it_would_stay_and_hurt():
    marked = "\ufeff" + json.dumps(SYSTEMD)
    assert docker.diff(on(NEW, {}, text=marked), want()) == []
    assert summaries(docker.diff(on(OLD, {}, text="\ufeff{}"), want())) == ["Set exec-opts"]
    assert "byte order mark" in refusal(docker.diff, on(OLD, {}, text=marked), want())["message"]


@pytest.fixture(params=["absent", "failed"])
def guide(request):
    """A node that was given the MindIE guide's daemon.json."""
    stopped = {"version": OLD, "service": running("docker", active=False)} if request.param == "failed" else {}
    return bare("docker", text=sample("guide-daemon.json"), **stopped)


def test_the_guides_runtime_is_defined_on_an_ascend_node(guide):
    document = docker_settings.merge(guide, want(accelerator=ASCEND))[0]
    assert (document["default-runtime"], document["runtimes"]) == ("ascend", {"ascend": {"path": ASCEND["path"]}})
    assert consents(docker.diff(guide, want(accelerator=ASCEND))) == []


def test_the_guides_runtime_is_taken_out_with_consent_elsewhere(guide):
    document, _, record = docker_settings.merge(guide, want())
    assert "default-runtime" not in document
    assert document["registry-mirrors"] == json.loads(guide["text"])["registry-mirrors"]
    (change,) = (change for change in docker.diff(guide, want()) if change.consent)
    assert (change.consent, change.fault) == (["operator-setting"], "docker-default-runtime-undefined")
    assert '"ascend"' in change.summary
    assert docker_settings.merge(guide | {"text": json.dumps(document), "record": {"owned": record}}, want())[1] == []


@pytest.mark.parametrize("vendor", [ASCEND, ASCEND | {"name": "nvidia"}, {}])
def test_a_reset_leaves_no_undefined_default_runtime(guide, vendor):
    document, _, record = docker_settings.merge(guide, want(accelerator=vendor))
    left = docker_settings.taken_off(guide | {"text": json.dumps(document), "record": {"owned": record}, "in_use": []})[
        0
    ]
    assert left.get("default-runtime", "runc") in ["runc", *left.get("runtimes", {})]


def test_our_mirror_goes_before_docker_hub():
    state = node({"registry-mirrors": ["https://theirs.example", "https://registry-1.docker.io"]})
    mirrors = docker_settings.merge(state, want(mirrors=[MIRROR]))[0]["registry-mirrors"]
    assert mirrors == ["https://theirs.example", MIRROR, "https://registry-1.docker.io"]


def test_only_a_docker_that_we_install_is_kept_off_containerds_store():
    document, _, record = docker_settings.merge(bare("docker"), want(data_root="/data/docker"))
    assert document["features"] == {"containerd-snapshotter": False}
    installed = node(document, live(DockerRootDir="/data/docker"), version=[29, 1, 3], record={"owned": record})
    assert docker.diff(installed, want(data_root="/data/docker")) == []
    assert "features" not in docker_settings.merge(node({}, version=[29, 1, 3]), want())[0]
    theirs = {"features": {"containerd-snapshotter": True}}
    assert docker_settings.merge(bare("docker", text=json.dumps(theirs)), want())[0] == SYSTEMD | theirs


def test_a_docker_for_kubelet_1_23_gets_the_old_api_before_it_is_installed():
    drop_in, install = docker.diff(bare("docker"), want(dockershim=True))[-2:]
    assert ("+Environment=DOCKER_MIN_API_VERSION=1.24" in drop_in.diff, install.step) == (True, "install")


@pytest.mark.parametrize(("minimum", "restarts"), [("1.44", True), ("1.40", False), ("", False)])
def test_a_running_docker_restarts_only_if_it_refuses_kubelet(minimum, restarts):
    drop_in, *rest = docker.diff(node(SYSTEMD, version=[29, 1, 3], minimum_api=minimum), want(dockershim=True))
    assert drop_in.target.endswith("10-provision-api.conf")
    assert [(one.step, one.fault) for one in rest] == [("restart", "runtime-version-incompatible")] * restarts


def test_the_operators_own_minimum_api_is_named():
    state = node(SYSTEMD | {"min-api-version": "1.44"}, version=[29, 3, 0])
    assert "min-api-version" in refusal(docker.diff, state, want(dockershim=True))["message"]
    state = node(SYSTEMD, unit=bare("docker")["unit"] | {"their_minimum_api": "1.43"})
    assert "DOCKER_MIN_API_VERSION" in refusal(docker.diff, state, want(dockershim=True))["message"]
    assert docker.diff(state, want()) == []
