import tempfile
from pathlib import Path

import pytest

from tests.command.fleet import Fleet


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """`once(build, *arguments)` gives a new copy of the fleet that `build` returns, which it calls only the first time.

    All that differs between two builds by one function must be among the arguments.
    """
    known, folder = {}, tmp_path_factory.mktemp("fleets")

    def copy(fleet):
        return fleet.copy(Path(tempfile.mkdtemp(dir=folder), "site"))

    def once(build, *arguments):
        key = build.__code__, arguments
        if key not in known:
            known[key] = copy(build(*arguments))
        return copy(known[key])

    return once


@pytest.fixture
def converged(once, tmp_path_factory):
    """Gives a new converged fleet at each call, such as `converged("nvidia", "a2", masters=3)`."""

    def build(masters, workers):
        return Fleet(tmp_path_factory.mktemp("converged"), masters, workers).after("apply")

    return lambda *workers, masters=1: once(build, masters, workers)


@pytest.fixture
def bare(tmp_path):
    """m1, w1 and w2, with nothing installed."""
    return Fleet(tmp_path / "site")


@pytest.fixture
def built(converged):
    """The same three as a cluster."""
    return converged("cpu", "cpu")


@pytest.fixture
def mixed(converged):
    """A cluster of m1, w1 with four GPUs, and w2 with eight Ascend 910B."""
    return converged("nvidia", "a2")
