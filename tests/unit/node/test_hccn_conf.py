"""The file in which hccn_tool keeps the NPUs' addresses."""

import pytest

from provision.cluster.plugins.module_utils.vendors.ascend import npu_network
from tests.unit.node.states import consents, refusal, summaries

WANT = {"ports": {"0": {"address": "198.51.100.10/24", "gateway": ""}}}
#: As the real tool does, it sets the port first, and fails if it then cannot write the file.
HCCN_TOOL = """case "$3 $4" in
    '-ip -g') cat port 2> /dev/null || { echo 'Get ipconf failed, because no ip was preset there!'; exit 13; } ;;
    '-ip -s') printf 'ipaddr:%s\\nnetmask:%s\\n' "$6" "$8" > port; echo "address_$2=$6" >> hccn.conf ;;
    '-gateway -g') echo 'Get gateway failed, because no gateway was preset there!'; exit 1 ;;
esac"""


@pytest.fixture
def conf(tool, tmp_path, monkeypatch):
    monkeypatch.setattr(npu_network, "TOOL", tool("hccn_tool", HCCN_TOOL))
    monkeypatch.setattr(npu_network, "CONF", str(tmp_path / "hccn.conf"))
    return tmp_path / "hccn.conf"


def due(want=WANT):
    return npu_network.diff(npu_network.observe([0]), want)


def converge():
    changes = due()
    npu_network.apply({}, WANT, changes)
    assert due() == []
    return changes


def test_an_empty_folder_makes_way_for_the_file_with_consent(conf):
    conf.mkdir()
    assert consents(converge()) == ["operator-setting"]
    assert conf.read_text() == "address_0=198.51.100.10\n"


def test_a_folder_that_holds_something_is_left_and_named(conf):
    conf.mkdir()
    (conf / "theirs").touch()
    assert "is a folder" in refusal(due)["message"]


def test_an_address_that_a_reboot_would_lose_is_set_again_with_consent(conf):
    assert consents(converge()) == []
    conf.unlink()
    changes = converge()
    assert consents(changes) == ["operator-setting"] and "hccn.conf" in summaries(changes)[0]


def test_a_file_that_cannot_be_read_is_not_taken_for_empty(conf):
    converge()
    conf.unlink()
    conf.symlink_to(conf)
    assert (npu_network.observe([0])["conf"], due()) == (None, [])


def test_an_address_that_the_tool_keeps_for_itself_is_refused_beforehand(conf):
    want = {"ports": {"0": {"address": "192.168.1.10/16", "gateway": ""}}}
    assert "192.168.1.0/24" in refusal(due, want)["message"]


@pytest.mark.parametrize("subject", ["-ip", "-gateway"])
@pytest.mark.parametrize(
    ("failure", "evidence"),
    [
        ("echo 'The device is busy.'; exit 1", "The device is busy."),
        ("exit 1", "it exited with status 1, and said nothing"),
        ("kill -9 $$", "signal 9 ended it"),
    ],
)
def test_a_port_that_cannot_be_read_is_not_taken_for_empty(conf, tool, subject, failure, evidence):
    converge()
    tool("hccn_tool", f'if [ "$3" = {subject} ]; then {failure}; fi\n{HCCN_TOOL}')
    assert refusal(due)["evidence"] == evidence


def test_without_the_tool_a_port_is_empty_only_if_no_address_was_ever_kept(conf, tmp_path, monkeypatch):
    monkeypatch.setattr(npu_network, "TOOL", str(tmp_path / "absent"))
    assert (summaries(due()), consents(due())) == (["Set its address to 198.51.100.10/24"], [])
    conf.write_text("address_0=198.51.100.99\n")
    assert refusal(due)["id"] == "probe-failed"
