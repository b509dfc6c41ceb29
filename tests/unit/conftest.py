import tempfile
from pathlib import Path

import pytest

from provision.cluster.plugins.module_utils.core import files


@pytest.fixture(scope="session")
def _states(tmp_path_factory):
    """Holds a folder for each test. To number its next folder, `mktemp` lists all the earlier ones."""
    return tmp_path_factory.mktemp("states")


@pytest.fixture(autouse=True)
def _records_stay_out_of_this_machine(monkeypatch, _states):
    monkeypatch.setattr(files, "STATE", Path(tempfile.mkdtemp(dir=_states)))
