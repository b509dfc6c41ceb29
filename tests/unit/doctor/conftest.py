import pytest

from tests.unit.doctor.cases import Site


@pytest.fixture
def site():
    return Site()
