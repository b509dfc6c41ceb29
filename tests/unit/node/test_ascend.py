import pytest

from provision.cluster.plugins.module_utils.core import files, installers
from provision.cluster.plugins.module_utils.core.change import Change
from provision.cluster.plugins.module_utils.linux import accounts
from provision.cluster.plugins.module_utils.vendors.ascend import (
    ascend_driver,
    ascend_host,
    ascend_runtime,
    npu_network,
)
from provision.cluster.plugins.module_utils.vendors.ascend.ascend_host import LOGS
from tests.unit.node.states import consents, printed, refusal, summaries

PACKAGES = {"packages": {"driver": {"name": "d.run"}, "firmware": {"name": "f.run"}}}
ON_DISK = {"driver": "25.5.0", "firmware": ""}
PORT = {"address": "198.51.100.10/24", "gateway": "198.51.100.1"}


def driver(**changes):
    state = {"devices": [], "hung": False, "on_disk": {"driver": "", "firmware": ""}, "last_install": {"source": ""}}
    return ascend_driver.diff(state | changes, PACKAGES)


def host(uid=9000, number_of="hwMindX", **folders):
    found = {LOGS: [0, 0o755]} | {f"{LOGS}/{name}": value for name, value in folders.items()}
    return {"account": {"uid": uid, "number_of": number_of}, "folders": found}


def network(**port):
    return npu_network.diff({"hung": False, "ports": {"4": PORT | port}}, {"ports": {"4": PORT}})


def test_the_driver_goes_before_its_firmware():
    assert summaries(driver()) == ["Install d.run", "Install f.run"]
    assert [change.consent for change in driver()] == [["driver-install"]] * 2


@pytest.mark.parametrize(
    "state", [{"devices": [{}]}, {"hung": True}, {"on_disk": ON_DISK, "last_install": {"source": "d.run f.run"}}]
)
def test_a_driver_that_works_hangs_or_awaits_its_reboot_is_left_alone(state):
    assert driver(**state) == []


@pytest.mark.parametrize("sign", [{"on_disk": ON_DISK}, {"tool": True}, {"loaded": True}])
@pytest.mark.parametrize("source", ["", "older.run", "older.run older-firmware.run"])
def test_nothing_is_installed_over_a_driver_whose_tool_fails(sign, source):
    assert driver(**sign, last_install={"source": source}) == []


@pytest.mark.parametrize("devices", [[], [{}]])
def test_the_firmware_follows_our_own_driver(devices):
    assert summaries(driver(on_disk=ON_DISK, devices=devices, last_install={"source": "d.run"})) == ["Install f.run"]


@pytest.fixture
def installer(tool, tmp_path, monkeypatch):
    """Runs the concern once, with a driver's installer made of this script."""
    monkeypatch.setattr(files, "STATE", tmp_path / "state")
    monkeypatch.setattr(installers, "STAGED", tmp_path)
    monkeypatch.setattr(ascend_driver, "HOME", str(tmp_path))
    monkeypatch.setattr(accounts, "ensure", lambda *_: None)
    tool("timeout", 'exec timeout "$@"')

    def run(script):
        tool("d.run", script)
        state, want = ascend_driver.observe(), {"packages": {"driver": {"name": "d.run"}}}
        ascend_driver.apply(state, want, ascend_driver.diff(state, want))

    return run


def test_our_own_half_installed_driver_is_finished(installer):
    refusal(installer, "mkdir driver; echo Version=25.5.0 > driver/version.info; exit 1")
    assert summaries(ascend_driver.diff(ascend_driver.observe(), PACKAGES))[0] == "Install d.run"
    installer("")
    assert summaries(ascend_driver.diff(ascend_driver.observe(), PACKAGES)) == ["Install f.run"]


def test_a_driver_that_appears_after_our_install_failed_is_not_ours(installer):
    refusal(installer, "exit 1")
    assert ascend_driver.diff(ascend_driver.observe() | {"on_disk": ON_DISK}, PACKAGES) == []


def test_an_unfinished_install_is_forgotten_once_the_driver_works(installer):
    refusal(installer, "mkdir driver; echo Version=25.5.0 > driver/version.info; exit 1")
    working = ascend_driver.observe() | {"devices": [{}]}
    ascend_driver.apply(working, PACKAGES, ascend_driver.diff(working, PACKAGES))
    assert ascend_driver.diff(ascend_driver.observe(), PACKAGES) == []


def test_the_licence_is_asked_for_only_when_the_runtime_must_be_installed():
    want = {"version": "26.1.0", "accept_eula": False}
    assert ascend_runtime.diff({"version": "26.1.0"}, want) == []
    assert "ASCEND_ACCEPT_EULA=yes" in refusal(ascend_runtime.diff, {"version": ""}, want)["fix"]


@pytest.mark.parametrize(("installed", "consent"), [("", []), ("26.0.0", ["package-change"])])
def test_only_replacing_a_runtime_needs_consent(installed, consent):
    (change,) = ascend_runtime.diff({"version": installed}, {"version": "26.1.0", "accept_eula": True})
    assert change.consent == consent


def test_a_runtime_whose_program_is_gone_is_not_installed(tmp_path, monkeypatch):
    monkeypatch.setattr(ascend_runtime, "FOLDER", str(tmp_path))
    monkeypatch.setattr(ascend_runtime, "PROGRAM", str(tmp_path / "program"))
    (tmp_path / "ascend_docker_runtime_install.info").write_text("version=v26.1.0\narch=aarch64\n")
    assert ascend_runtime.observe() == {"version": ""}
    (tmp_path / "program").touch()
    assert ascend_runtime.observe() == {"version": "26.1.0"}


def test_the_account_comes_before_its_folders_and_only_wrong_ones_are_touched():
    want = {"logs": {"clusterd": 9000, "noded": 0}}
    changes = ascend_host.diff(host(None, None, clusterd=[0, 0o750], noded=[0, 0o750]), want)
    assert [change.target for change in changes] == ["hwMindX", f"{LOGS}/clusterd"]
    assert ascend_host.diff(host(clusterd=[9000, 0o750], noded=[0, 0o750]), want) == []


def test_someone_elses_uid_is_refused_only_where_a_component_needs_it():
    state = host(None, "alice", noded=[0, 0o750])
    assert "alice has that uid" in refusal(ascend_host.diff, state, {"logs": {"clusterd": 9000}})["message"]
    assert ascend_host.diff(state, {"logs": {"noded": 0}}) == []


def test_handing_over_logs_leaves_alone_what_a_link_among_them_points_at(tool, tmp_path):
    # The real chown, giving files to their present owner. It fails on a dangling link only if it follows it.
    tool("chown", 'for word; do shift; [ "$word" = 9000:9000 ] && word=$(id -u); set -- "$@" "$word"; done; chown "$@"')
    tool("chmod", "")
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/link").symlink_to(tmp_path / "elsewhere")
    ascend_host.apply({}, {}, [Change(str(tmp_path / "logs"), "", step=(9000, 0o750))])


def test_a_real_ports_address_is_read_with_its_mask():
    text = printed("ascend-910a.txt", "hccn_tool -i 0 -ip -g")
    address = text.splitlines()[0].removeprefix("ipaddr:")
    assert npu_network.parse_port(text)["address"] == f"{address}/24"
    assert not any(npu_network.parse_port(printed("ascend-910a.txt", "hccn_tool -i 2 -ip -g")).values())


def test_a_ports_gateway_link_and_tls():
    text = "default gateway:198.51.100.1, Iface:eth4\nlink status: DOWN\ndev_id:4, tls switch[0](0:disable, 1:enable)\n"
    assert npu_network.parse_port(text) == {"address": "", "gateway": "198.51.100.1", "link": "DOWN", "tls": "0"}


def test_an_empty_port_is_set_unasked_and_once():
    changes = network(address="", gateway="")
    assert [" ".join(change.step) for change in changes] == [
        "-i 4 -ip -s address 198.51.100.10 netmask 255.255.255.0",
        "-i 4 -gateway -s gateway 198.51.100.1",
    ]
    assert (consents(changes), network()) == ([], [])


def test_a_new_address_needs_consent_and_its_gateway_again():
    address, gateway = network(address="198.51.100.99/24")
    assert (address.consent, gateway.summary) == (["operator-setting"], "Set its gateway to 198.51.100.1")


def test_ports_that_did_not_answer_are_not_taken_for_empty():
    assert refusal(npu_network.diff, {"hung": True, "ports": {}}, {"ports": {}})["id"] == "accelerator-tool-hung"


def test_a_ping_counts_by_its_packets_and_not_by_its_status(tool, monkeypatch):
    script = 'echo "10 packets transmitted, $(($2 * 10)) received"; echo "Cmd executed successfully!"'
    monkeypatch.setattr(npu_network, "TOOL", tool("hccn_tool", script))
    assert npu_network.unreachable({"0": "198.51.100.20", "1": "198.51.100.21"}) == ["0"]
