from provision.cluster.plugins.module_utils import host
from tests.unit.node.states import bare, summaries

WANT = {"ca_bundle": ""}


def converged():
    state = bare("host", modules=list(host.MODULES), sysctls=dict.fromkeys(host.SYSCTLS, "1"))
    state["swap"].update(active=[], fstab=None)
    state["files"].update(change.step[1:3] for change in host.diff(state, WANT))
    return state


def test_modules_load_before_their_sysctls_are_set():
    targets = [change.target for change in host.diff(bare("host"), WANT)]
    assert targets == ["swap", "/etc/fstab", *host.MODULES, *host.SYSCTLS, host.MODULES_FILE, host.SYSCTL_FILE]


def test_forwarding_is_repaired_although_the_file_is_right():
    state = converged()
    assert "\nnet.ipv4.ip_forward = 1\n" in state["files"][host.SYSCTL_FILE]
    state["sysctls"]["net.ipv4.ip_forward"] = "0"
    assert [change.step for change in host.diff(state, WANT)] == [("run", "sysctl", "-w", "net.ipv4.ip_forward=1")]


def test_authorities_come_and_go_with_a_rebuild():
    state, rebuild = converged(), "Rebuild the trust store"
    assert summaries(host.diff(state, {"ca_bundle": "PEM"})) == ["Write the site's authorities", rebuild]
    state["files"][host.CA_FILE] = "PEM"
    assert host.diff(state, {"ca_bundle": "PEM"}) == []
    assert summaries(host.diff(state, WANT)) == ["Remove the file that held the site's authorities", rebuild]
