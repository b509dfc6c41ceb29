"""A command knows which cluster it is changing, and deletes only what it has named."""

import pytest

HELD = 3
LEFTOVER = ("", "kubeadm-leftover-state")


@pytest.mark.parametrize("stranger", ["x1", "x2"], ids=["a master", "a worker"])
def test_a_stranger_stops_the_whole_reset_however_often_it_is_tried(built, stranger):
    built.add_other_cluster()
    built.write_config("wrong.conf", WORKERS=f"{built.w1.address},{getattr(built, stranger).address}")
    for _ in range(2):
        run = built.run("reset --yes", config="wrong.conf").expect(1)
        assert (run.errors(), run.effects) == ([LEFTOVER], [])
    built.run("reset --yes").expect(0)
    run = built.run("reset --yes", config="wrong.conf").expect(1)
    assert (run.errors(), run.effects) == ([LEFTOVER], [])
    assert built.run(f"reset --yes --limit {stranger}", config="wrong.conf").expect(0).roles(stranger) == ["reset"]


@pytest.mark.parametrize("masters", [1, 3])
def test_a_silent_master_stops_the_whole_reset(converged, masters):
    fleet = converged("cpu", masters=masters)
    fleet.m1.silence()
    run = fleet.run("reset --yes").expect(1)
    assert LEFTOVER in run.errors() and run.effects == []
    assert fleet.run("reset --yes --limit w1").roles("w1") == ["reset"]


@pytest.mark.parametrize("masters", [1, 3])
def test_a_worker_that_missed_the_reset_is_cleaned_when_it_is_back(converged, masters):
    fleet = converged("cpu", masters=masters)
    fleet.w1.silence()
    fleet.run("reset --yes").expect(1)
    fleet.w1.mend()
    assert fleet.run("reset --yes").expect(0).roles("w1") == ["reset"]


@pytest.mark.parametrize("line", ["apply --yes", "reset --yes", "remove x2 --yes", "upgrade --yes", "plan"])
def test_an_address_that_leads_to_another_clusters_master_changes_nothing(built, line):
    master, _ = built.add_other_cluster()
    run = built.set(MASTERS=master.address, NODE_LABELS="site=a").unset("WORKERS").run(line).expect(1)
    assert (run.errors(), run.effects) == ([("", "cluster-not-the-same")], [])


def test_an_env_file_moves_to_another_cluster_when_told_so(built):
    master, _ = built.add_other_cluster()
    built.set(MASTERS=master.address).unset("WORKERS").run("apply --skip-check cluster-not-the-same").expect(0)
    built.run("apply").expect(0)
    assert master.address in (built.folder / ".provision/kubeconfig").read_text()


@pytest.fixture
def two_clusters(built):
    """env.conf and test.conf in one folder. Gives the second's kubeconfig."""
    built.write_config("test.conf", MASTERS=built.world.add("t1", "198.51.100.111").address, WORKERS=None)
    return built.folder / built.run("apply", config="test.conf").expect(0).document["kubeconfig"]


def test_two_env_files_in_one_folder_keep_their_own_kubeconfigs(built, two_clusters):
    for config in (None, "test.conf", None):
        assert "access" not in built.run("apply", config=config).expect(0).playbooks
        for path in (built.home / ".kube/config", built.folder / ".provision/kubeconfig"):
            assert f"{built.m1.address}:" in path.read_text()
    assert built.t1.address in two_clusters.read_text()
    assert built.t1.address in two_clusters.with_name("inventory.yml").read_text()
    assert built.t1.address not in (built.folder / ".provision/inventory.yml").read_text()


@pytest.mark.parametrize("config", [None, "test.conf"])
def test_resetting_one_of_them_deletes_only_its_own(built, two_clusters, config):
    built.run("reset --yes", config=config).expect(0)
    kept = [
        path.exists() for path in (built.folder / ".provision/kubeconfig", built.home / ".kube/config", two_clusters)
    ]
    assert kept == ([True, True, False] if config else [False, False, True])


def test_the_folder_of_an_earlier_release_keeps_its_kubeconfig(built):
    (built.folder / ".provision/known/env.conf.json").unlink()
    before = (built.folder / ".provision/kubeconfig").read_text()
    built.write_config("test.conf", MASTERS=built.world.add("t1", "198.51.100.111").address, WORKERS=None)
    for line, config in (("apply", "test.conf"), ("reset --yes", "test.conf"), ("apply", None)):
        built.run(line, config=config).expect(0)
    assert (built.folder / ".provision/kubeconfig").read_text() == before


@pytest.mark.parametrize("line", ["reset --yes", "remove w1 --yes"])
def test_only_the_paths_that_the_plan_names_are_deleted(built, line):
    disk, pod = built.w1.disk, "/data/pods/0b7a5a2e-54a1-4d5c-8f0e-2f6f3c1f7a10"
    disk.write("/etc/default/kubelet", "KUBELET_EXTRA_ARGS=--root-dir=/data\n")
    theirs = ["/data/checkpoints/epoch-9.pt", "/data/pods/notes.txt", "/data/plugins/mine.so"]
    for path in (*theirs, f"{pod}/etc-hosts", "/data/cpu_manager_state"):
        disk.write(path, "data")
    before = {path for path in disk.entries if path.startswith("/data/") and disk.read(path)}
    shown = [line for change in built.run(line).expect(0).changes(node="w1") for line in change["diff"].splitlines()]
    assert {path for path in before if path in disk} == set(theirs)
    assert {f"-{pod}", "-/data/cpu_manager_state"} <= set(shown)


@pytest.mark.parametrize("state", ["Ready", "NotReady", "silent"])
def test_remove_asks_for_pods_data_and_local_volumes(built, state):
    built.api.add_pod("notebook", "w2", owner=None, volumes=[{"name": "work", "emptyDir": {}}])
    built.api.add_local_volume("results", "w2")
    built.api.add_local_volume("elsewhere", "w1")
    if state != "Ready":
        built.w2.silence() if state == "silent" else built.w2.stop("kubelet")
    run = built.run("remove w2 --yes").expect(HELD)
    (volumes,) = run.changes(summary="Give up its local volumes")
    assert (volumes["diff"].rpartition(": ")[2], run.effects) == ("results (default/data)", [])
    assert run.document["next"][-1].endswith("--allow emptydir-data,local-volumes,remove-node,unowned-pods")
    run = built.run("remove w2 --yes --allow unowned-pods,emptydir-data,local-volumes").expect(0)
    assert run.deletions == ["Node w2"]


def test_an_address_that_leads_to_a_bare_machine_founds_no_second_cluster(built):
    built.set(MASTERS=built.world.add("t1", "198.51.100.111").address).unset("WORKERS")
    run = built.run("apply --yes").expect(1)
    assert (run.errors(), run.effects) == ([("", "cluster-not-the-same")], [])
    assert f"{built.m1.address}:" in (built.home / ".kube/config").read_text()
    built.run("apply --skip-check cluster-not-the-same").expect(0)
    assert built.t1.address in (built.home / ".kube/config").read_text()


def test_a_reset_after_the_masters_loss_clears_the_way_for_a_new_cluster(built):
    built.world.add("m1", built.m1.address)
    built.run("reset --yes").expect(0)
    built.run("apply").expect(0)


def test_the_kubeconfig_of_an_earlier_release_tells_a_strangers_master(built):
    master, _ = built.add_other_cluster()
    (built.folder / ".provision/known/env.conf.json").unlink()
    run = built.set(MASTERS=master.address).unset("WORKERS").run("reset --yes").expect(1)
    assert (run.errors(), run.effects) == ([("", "cluster-not-the-same")], [])


def test_a_damaged_note_is_named(built):
    built.write(".provision/known/env.conf.json", "")
    (finding,) = built.run("status").expect(1).findings(id="record-unreadable")
    assert "known/env.conf.json" in finding["message"]
