import pytest

from provision.cluster.plugins.module_utils.host import host, selinux
from provision.cluster.plugins.plugin_utils.templates import with_texts
from tests.unit.node.states import bare, consents, summaries

WANT = with_texts({"ca_bundle": ""}, "host")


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
    assert summaries(host.diff(state, WANT | {"ca_bundle": "PEM"})) == ["Write the site's authorities", rebuild]
    state["files"][host.TRUST["deb"][0]] = "PEM"
    assert host.diff(state, WANT | {"ca_bundle": "PEM"}) == []
    assert summaries(host.diff(state, WANT)) == ["Remove the file that held the site's authorities", rebuild]


def test_an_rpm_system_has_its_own_trust_store():
    state, path = converged() | {"family": "rpm"}, "/etc/pki/ca-trust/source/anchors/provision.crt"
    state["files"][path] = None
    steps = [change.step for change in host.diff(state, WANT | {"ca_bundle": "PEM"})]
    assert steps == [("write", path, "PEM", None), ("run", "update-ca-trust", "extract")]


def test_network_manager_is_told_once_to_leave_calico_alone():
    state = converged() | {"network_manager": True}
    write, reload = host.diff(state, WANT)
    assert "interface-name:cali*" in write.step[2]
    assert reload.step == ("run", "systemctl", "reload", "NetworkManager")
    state["files"][write.target] = write.step[2]
    assert host.diff(state, WANT) == []


@pytest.mark.parametrize(
    ("mode", "at_boot", "setting", "targets"),
    [
        ("1", "enforcing", "permissive", [selinux.CONFIG, "SELinux"]),
        ("0", "enforcing", "permissive", [selinux.CONFIG]),
        ("1", "permissive", "permissive", ["SELinux"]),
        ("0", "permissive", "permissive", []),
        ("", "enforcing", "permissive", []),
        ("1", "enforcing", "keep", []),
    ],
)
def test_selinux_becomes_permissive_with_consent(mode, at_boot, setting, targets):
    config = "# SELINUX=enforcing is the default\nSELINUX={}\nSELINUXTYPE=targeted\n"
    state = converged() | {"selinux": {"mode": mode, "config": config.format(at_boot)}}
    changes = host.diff(state, WANT | {"selinux": setting})
    assert ([change.target for change in changes], consents(changes)) == (targets, ["selinux"] if targets else [])
    if selinux.CONFIG in targets:
        assert changes[0].step[2] == config.format("permissive")


def test_what_is_set_now_is_also_set_at_boot():
    def lines(name):
        return WANT["texts"][name].splitlines()[1:]

    assert lines("provision.conf") == list(host.MODULES)
    assert lines("99-zz-provision.conf") == [f"{name} = 1" for name in host.SYSCTLS]
