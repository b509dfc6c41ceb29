import pytest

from provision.cluster.plugins.module_utils.core import files
from tests.unit.node.states import refusal


@pytest.fixture(autouse=True)
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "STATE", tmp_path / "state")
    (tmp_path / "settings").write_text("old")
    (tmp_path / "settings").chmod(0o640)
    return tmp_path / "settings"


def backups(path):
    return [copy.read_text() for copy in sorted((files.STATE / "backups" / path.relative_to("/")).iterdir())]


def mode(path):
    return path.stat().st_mode & 0o777


def test_a_write_keeps_the_mode_and_a_backup(path):
    files.write(str(path), "new", "old")
    assert (path.read_text(), mode(path), backups(path), mode(files.STATE)) == ("new", 0o640, ["old"], 0o700)


def test_a_secret_becomes_private(path):
    files.write(str(path), "new", "old", mode=0o600)
    assert mode(path) == 0o600


def test_any_bytes_survive(path):
    path.write_bytes(b"\xd6\xd0\r\n")
    files.write(str(path), files.read(path) + "x", files.read(path))
    assert path.read_bytes() == b"\xd6\xd0\r\nx"


def test_a_link_stays_a_link(path):
    link = path.with_name("link")
    link.symlink_to(path)
    files.write(str(link), "new", "old")
    assert (link.is_symlink(), path.read_text()) == (True, "new")


def test_a_file_that_changed_meanwhile_is_left(path):
    assert refusal(files.write, str(path), "new", "older")["id"] == "file-changed-meanwhile"
    assert path.read_text() == "old"


def test_the_first_and_the_latest_backups_stay(path):
    for number in range(13):
        files.write(str(path), str(number), files.read(path))
    assert backups(path) == ["old", *map(str, range(2, 12))]


def test_replacing_keeps_the_new_text(path):
    with files.replacing({str(path): ("old", "new")}):
        assert path.read_text() == "new"
    assert path.read_text() == "new"


@pytest.mark.parametrize("text", ["new", None])
def test_a_failure_puts_every_file_back(path, text):
    added = path.parent / "folder/added"
    with pytest.raises(RuntimeError), files.replacing({str(path): ("old", text), str(added): (None, "new")}):
        raise RuntimeError
    assert (path.read_text(), mode(path), added.exists()) == ("old", 0o640, False)


def test_a_rollback_does_not_lose_an_edit_made_meanwhile(path):
    with pytest.raises(RuntimeError), files.replacing({str(path): ("old", "new")}):
        path.write_text("theirs")
        raise RuntimeError
    assert (path.read_text(), backups(path)) == ("old", ["old", "theirs"])


def test_a_record_reads_back():
    assert files.load_record("a") == {}
    files.save_record("a", {"owned": [1]})
    assert (files.load_record("a"), mode(files.STATE / "a.json")) == ({"owned": [1]}, 0o600)


@pytest.mark.parametrize("text", ["{", "[]", "null", '{"format": "1"}', '{"format": 2}'])
def test_a_damaged_or_newer_record_is_refused(text):
    files.STATE.mkdir()
    (files.STATE / "a.json").write_text(text)
    assert refusal(files.load_record, "a")["id"] == "record-unreadable"
