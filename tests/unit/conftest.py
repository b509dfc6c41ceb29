import pytest

from provision.cluster.plugins.module_utils.core import files


@pytest.fixture(autouse=True)
def _records_stay_out_of_this_machine(monkeypatch, tmp_path_factory):
    monkeypatch.setattr(files, "STATE", tmp_path_factory.mktemp("state"))
