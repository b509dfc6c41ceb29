"""mypy trusts the types of the catalogue's tables. These tests hold the YAML files to them."""

import copy
from pathlib import Path
from typing import get_args

import pytest
from pydantic import ConfigDict, TypeAdapter, ValidationError
from typing_extensions import get_overloads, get_type_hints

from provision import catalogue
from provision.catalogue import tables

OVERLOADS = [get_type_hints(overload) for overload in get_overloads(catalogue.table)]
TYPES = {get_args(hints["name"])[0]: hints["return"] for hints in OVERLOADS}


def validate(value, expected_type):
    # A TypedDict at the top takes no config. Inside a list, it and every nested one inherit it.
    TypeAdapter(list[expected_type], config=ConfigDict(extra="forbid", strict=True)).validate_python([value])


def test_every_file_has_a_type():
    assert {file.stem for file in Path(catalogue.__file__).parent.glob("*.yml")} == set(TYPES)


@pytest.mark.parametrize("name", TYPES)
def test_a_file_is_of_its_type(name):
    validate(catalogue.table(name), TYPES[name])


@pytest.mark.parametrize("system", {platform.system: None for platform in catalogue.platforms().values()}, ids=str)
def test_every_version_of_a_system_has_all_keys(system):
    validate(system.entry, tables.SystemEntry)


@pytest.mark.parametrize("mistake", [{"cgroups_v2": True}, {"pause": 3.1}, {"newest": "17"}], ids=str)
def test_a_misspelt_key_or_a_wrong_value_deep_in_a_file_is_noticed(mistake):
    table = copy.deepcopy(catalogue.table("kubernetes"))
    table["minors"]["1.23"] |= mistake
    with pytest.raises(ValidationError):
        validate(table, tables.Kubernetes)
