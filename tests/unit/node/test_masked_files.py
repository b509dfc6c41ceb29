import os

import pytest

from provision.cluster.plugins.module_utils.core import files


def test_a_masked_file_is_not_written_through_its_link(tmp_path, monkeypatch):
    null, masked = tmp_path / "null", tmp_path / "ours.conf"
    null.touch()
    masked.symlink_to(null)
    monkeypatch.setattr(os, "devnull", str(null))
    monkeypatch.setattr(files, "STATE", tmp_path / "state")
    with pytest.raises(files.Unreadable):
        files.write(str(masked), "ours\n", "")
    assert null.read_text() == ""
