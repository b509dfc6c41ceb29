import json
import random
import stat
import zipfile

import pytest

from provision import backups
from provision.cluster.plugins.module_utils.change import Problem
from tests.unit.node.states import refusal

CONTENT = random.Random(1).randbytes(600)


@pytest.fixture
def written(tmp_path):
    (tmp_path / "archive").write_bytes(CONTENT)
    backups.write(tmp_path / "backup", {"created": "then"}, {"control-plane.tar.gz": tmp_path / "archive"})
    return tmp_path / "backup"


def test_it_is_private_versioned_and_reads_back(written, tmp_path):
    assert stat.S_IMODE(written.stat().st_mode) == 0o600
    assert {"format": 1, "created": "then"}.items() <= backups.verify(written).items()
    assert backups.unpack(written, tmp_path).read_bytes() == CONTENT


def test_no_flipped_bit_or_cut_gives_other_contents(written, tmp_path):
    whole, expected, refused = written.read_bytes(), backups.verify(written), 0
    flipped = [whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :] for at in range(len(whole))]
    for damaged in flipped + [whole[:length] for length in range(0, len(whole), 37)]:
        written.write_bytes(damaged)
        try:
            assert (backups.verify(written), backups.unpack(written, tmp_path).read_bytes()) == (expected, CONTENT)
        except Problem as problem:
            refused += problem.details["id"] == "backup-invalid"
    assert refused > len(CONTENT)


def test_a_newer_format_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "newer", "w") as archive:
        archive.writestr("backup.json", json.dumps({"format": 2}))
    assert refusal(backups.verify, tmp_path / "newer")["fix"] == "Upgrade provision."


def test_a_failed_write_leaves_the_earlier_file(written, tmp_path):
    before = written.read_bytes()
    with pytest.raises(FileNotFoundError):
        backups.write(written, {}, {"control-plane.tar.gz": tmp_path / "absent"})
    assert (written.read_bytes(), list(tmp_path.glob(".*"))) == (before, [])
