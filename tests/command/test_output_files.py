"""Files that the user names: private, and never written over another kind."""

import gzip
import os
import stat

import pytest

OPTIONS = ("--save", "--html")


@pytest.mark.parametrize("option", OPTIONS)
def test_doctor_replaces_its_own_file_with_a_private_one(built, option):
    path = built.folder / "report"
    built.run(f"doctor {option} report").expect(0)
    path.chmod(0o644)
    earlier = path.stat().st_ino
    built.run(f"doctor {option} report").expect(0)
    assert (stat.S_IMODE(path.stat().st_mode), path.stat().st_ino == earlier) == (0o600, False)


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("name", ["env.conf", "link", "dangling", "pipe", "logs.gz", "index.html", "absent/report"])
def test_doctor_refuses_any_other_before_it_looks(bare, option, name):
    files = [bare.write_config("env.conf"), bare.write("index.html", "<!DOCTYPE html>"), bare.folder / "logs.gz"]
    files[-1].write_bytes(gzip.compress(b'{"kind": "other"}'))
    (bare.folder / "link").symlink_to("env.conf")
    (bare.folder / "dangling").symlink_to("elsewhere")
    os.mkfifo(bare.folder / "pipe")
    before = [file.read_bytes() for file in files]
    run = bare.run(f"doctor {option} {name}").expect(2)
    assert (run.playbooks, [file.read_bytes() for file in files]) == ([], before)
    assert name in run.document["findings"][0]["message"]


def test_a_support_file_and_a_page_do_not_replace_each_other(built):
    built.run("doctor --save case --html page").expect(0)
    for options in ("--save page", "--from case --html case", "--save new --html ./new"):
        built.run(f"doctor {options}").expect(2)


@pytest.mark.parametrize(
    ("line", "status"), [("plan --metrics notes", 1), ("bundle create notes --yes", 2), ("backup notes --yes", 2)]
)
def test_gauges_bundles_and_backups_replace_no_other_file(built, line, status):
    notes = built.write("notes", "mine\n")
    assert "notes is not a" in built.run(line).expect(status).printed
    assert notes.read_text() == "mine\n"


def test_a_backup_replaces_a_backup(built):
    for line in ("backup copy", "backup copy --yes"):
        built.run(line).expect(0)
