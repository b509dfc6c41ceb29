import pytest

from tests.unit.driver.fleets import Fleet


@pytest.fixture
def bare(tmp_path):
    return Fleet("bare", tmp_path)


@pytest.fixture
def built(tmp_path):
    return Fleet("built-1.34", tmp_path)
