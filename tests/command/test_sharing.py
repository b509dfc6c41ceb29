"""Time-slicing, HAMi and MIG, node by node."""

import pytest

GPU, SMALL, LARGE = "nvidia.com/gpu", "nvidia.com/mig-1g.18gb", "nvidia.com/mig-3g.71gb"
SHARED = "HOSTS: w2\nGPU_SHARING: time-slicing\n"


@pytest.fixture
def gpus(converged):
    return converged("nvidia", "nvidia")


def summaries(run, node):
    return [f"{change['target']}: {change['summary']}" for change in run.changes(node=node)]


def instances(node):
    return [gpu.instances for gpu in node.nvidia.gpus.values()]


def test_one_node_shares_its_gpus_and_the_other_keeps_them_whole(gpus):
    gpus.write("group_vars/shared.yml", SHARED)
    planned = gpus.run("plan").expect(3)
    assert summaries(planned, "w2")[0] == "node/w2: 4 GPUs become 40 shares"
    assert not any("become" in line for line in summaries(planned, "w1"))
    gpus.run("apply --yes").expect(0)
    assert (gpus.w1.offers, gpus.w2.offers) == ({GPU: 4}, {GPU: 40})
    assert gpus.run("apply").expect(0).changes() == []

    gpus.host_vars("w2", "GPU_SHARES: 3\n")
    run = gpus.run("apply --limit shared").expect(0)
    assert {change["node"] for change in run.changes()} == {"w2"} and gpus.w2.offers == {GPU: 12}
    gpus.host_vars("w2", "GPU_SHARING: none\nGPU_SHARES: 3\n")
    assert summaries(gpus.run("plan"), "w2")[0] == "node/w2: 12 shares become 4 whole GPUs"


def test_a_gpu_that_a_pod_holds_is_not_shared_out_unasked(gpus):
    gpus.api.add_pod("default/train", "w2", devices=[0])
    gpus.set(GPU_SHARING="time-slicing")
    run = gpus.run("apply --yes").expect(3)
    assert "default/train" in run.changes("held", node="w2")[0]["diff"] and gpus.w2.offers == {GPU: 4}
    gpus.run("apply --yes --allow shared-devices").expect(0)
    assert (gpus.w1.offers, gpus.w2.offers) == ({GPU: 40}, {GPU: 40})


def test_a_plugin_that_has_missed_its_new_label_is_restarted(gpus):
    gpus.write("group_vars/shared.yml", SHARED)
    gpus.run("apply --yes").expect(0)
    gpus.host_vars("w2", "GPU_SHARES: 3\n")
    gpus.m1.break_step("plugin_restart")
    gpus.run("apply").expect(1)
    gpus.m1.mend()
    gpus.run("apply").expect(0)
    assert gpus.w2.offers == {GPU: 12}


def test_under_hami_the_other_nodes_offer_each_gpu_once_and_a_silent_one_keeps_its_shares(gpus):
    gpus.host_vars("w2", "GPU_SHARING: hami\nGPU_SHARES: 5\n")
    gpus.run("apply --yes --allow remove-addon").expect(0)
    assert (gpus.w1.offers, gpus.w2.offers) == ({GPU: 4}, {GPU: 20})
    gpus.w2.silence()
    assert gpus.run("apply --yes").changes() == []


@pytest.mark.parametrize("other", ["GPU_SHARING: time-slicing", "MIG_PROFILES: 1g.18gb"])
def test_what_needs_nvidias_plugin_cannot_stand_beside_hami(gpus, other):
    gpus.host_vars("w1", "GPU_SHARING: hami\n")
    gpus.host_vars("w2", other)
    assert "cannot stand beside the hami of host_vars/w1.yml" in gpus.run("plan").expect(2).findings()[0]["message"]


def test_a_new_node_is_divided_before_it_joins_and_needs_no_consent(bare):
    bare.w1.equip("nvidia")
    bare.host_vars("w1", "MIG_PROFILES: 1g.18gb*7\n")
    bare.run("apply").expect(0)
    assert bare.w1.offers == {SMALL: 28}
    again = bare.run("apply").expect(0)
    assert (again.changes(), again.findings(id="nvidia-mig-enabled")) == ([], [])
    assert {"found": 4, "healthy": 4, "allocatable": 28}.items() <= bare.run("status").node("w1").items()


def test_a_member_is_drained_for_it_and_keeps_its_instances_across_a_reboot(gpus):
    gpus.api.add_pod("default/train", "w2", devices=[3])
    gpus.host_vars("w2", "MIG_PROFILES: ['0-1:1g.18gb*3', '0-1:3g.71gb']\n")
    held = gpus.run("apply").expect(3)
    assert "GPUs: 2 GPUs become 8 MIG instances (2 × 3g.71gb, 6 × 1g.18gb)" in summaries(held, "w2")
    assert (instances(gpus.w2), gpus.api.evictions) == ([None] * 4, [])

    run = gpus.run("apply --yes").expect(0)
    assert [effect.role for effect in run.effects][:3] == ["drain", "nvidia_mig", "uncordon"]
    assert "default/train" in gpus.api.evictions and not gpus.w2.is_cordoned
    for _ in range(2):
        assert (gpus.w1.offers, gpus.w2.offers) == ({GPU: 4}, {GPU: 2, LARGE: 2, SMALL: 6})
        assert gpus.run("apply").expect(0).changes() == []
        gpus.w2.reboot()


@pytest.fixture
def divided(once, gpus):
    gpus.host_vars("w2", "MIG_PROFILES: 3g.71gb*2\n")
    return once(lambda: gpus.after("apply --yes"))


@pytest.mark.parametrize(
    "profiles", ["1g.18gb*8", "5:1g.18gb", "1g.10gb*7", "1g.35gb*5", "1g.18gb, 3:1g.35gb*4", "2g.18gb"]
)
def test_profiles_that_do_not_fit_leave_the_instances_as_they_were(divided, profiles):
    divided.host_vars("w2", f"MIG_PROFILES: '{profiles}'\n")
    assert divided.run("apply --yes").expect(1).errors() == [("w2", "nvidia-mig-refused")]
    assert divided.w2.is_cordoned == (profiles == "2g.18gb")
    assert divided.w2.runs("kubelet") and instances(divided.w2) == [["3g.71gb"] * 2] * 4
    divided.w2.reboot()
    assert divided.w2.offers == {LARGE: 8}


def test_gpus_become_whole_again_only_with_consent(divided):
    divided.host_vars("w2", "")
    divided.run("apply --yes").expect(3)
    divided.run("apply --yes --allow remove-settings").expect(0)
    divided.w2.reboot()
    assert divided.w2.offers == {GPU: 4}
    assert divided.run("apply").expect(0).changes() == []


def test_someone_elses_instances_are_left_alone_and_replaced_only_with_consent(gpus):
    gpus.w2.nvidia.gpus[0].instances = ["7g.141gb"]
    gpus.host_vars("w2", "MIG_PROFILES: 1:1g.18gb\n")
    gpus.run("apply --yes").expect(0)
    assert instances(gpus.w2) == [["7g.141gb"], ["1g.18gb"], None, None]
    gpus.host_vars("w2", "MIG_PROFILES: [1:1g.18gb, 0:1g.18gb]\n")
    assert "operator-setting" in gpus.run("apply --yes").expect(3).changes(role="nvidia_mig")[0]["consent"]


def test_gpus_in_use_outside_kubernetes_are_not_divided(gpus):
    gpus.w2.add_holder(0)
    gpus.host_vars("w2", "MIG_PROFILES: 1g.18gb\n")
    run = gpus.run("apply --yes").expect(1)
    assert (run.errors(), run.effects) == ([("w2", "devices-in-use")], [])


def test_a_worker_that_cannot_drain_itself_divides_no_gpu_under_a_pod(gpus):
    gpus.api.add_pod("default/train", "w2", devices=[3])
    gpus.on_its_own(gpus.w2).set(MIG_PROFILES="1g.18gb")
    assert gpus.run("apply --yes").expect(1).errors() == [("w2", "devices-in-use")]
    assert instances(gpus.w2) == [None] * 4


def test_after_a_reset_no_boot_divides_them(divided):
    divided.run("reset --yes").expect(0)
    divided.w2.reboot()
    assert instances(divided.w2) == [None] * 4
