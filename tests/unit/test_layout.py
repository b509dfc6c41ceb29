"""The declarations, the node's list, the roles and the generated playbooks agree, so that none can be forgotten."""

import ast
import importlib
import pkgutil
import re
from collections import Counter

import pytest

from lab.cache import CHECKOUT
from provision import features
from provision.cluster.plugins.module_utils.inspection.snapshot import Parts
from provision.cluster.plugins.module_utils.lifecycle.concerns import CONCERNS
from provision.cluster.plugins.module_utils.vendors import accelerators
from provision.cluster.plugins.plugin_utils.addons import addons
from provision.config import accepts
from provision.config.model import KEYS
from provision.features.addons.common import ledger_name
from provision.model.feature import Feature
from provision.output import playbooks

MOST_FILES = 25
SOURCES = [
    path
    for top in ("provision", "plugins")
    for path in (CHECKOUT / top).rglob("*")
    if path.is_file() and "__pycache__" not in path.parts
]


def test_no_folder_of_source_is_crowded():
    counts = Counter(str(path.parent.relative_to(CHECKOUT)) for path in SOURCES)
    assert [folder for folder, count in counts.items() if count > MOST_FILES] == ["plugins/modules"]


def test_the_playbooks_are_current():
    for path, text in playbooks.render().items():
        assert path.read_text() == text, "run: python -m provision.output.playbooks"


def test_each_role_is_declared_once_and_has_a_place_in_a_playbook():
    declared = sorted(feature.name for feature in features.roles())
    assert declared == sorted(path.name for path in (CHECKOUT / "roles").iterdir())
    played = re.findall(r"role: provision\.cluster\.(\w+)", "".join(playbooks.render().values()))
    assert declared == sorted(set(played))


def test_every_declaration_is_in_the_list():
    modules = [
        importlib.import_module(one.name) for one in pkgutil.walk_packages(features.__path__, "provision.features.")
    ]
    declared = {value for module in modules for value in vars(module).values() if isinstance(value, Feature)}
    assert declared == set(features.by_name().values())


def test_the_snapshot_has_each_concerns_part():
    typed = ast.parse((CHECKOUT / "plugins/module_utils/inspection/snapshot.py").read_text())
    (parts,) = (node for node in typed.body if isinstance(node, ast.ClassDef) and node.name == Parts.__name__)
    taken_with_arguments = {field.target.id for field in parts.body if isinstance(field, ast.AnnAssign)}
    of_vendors = {part for vendor in accelerators.VENDORS for part in vendor.parts}
    listed = {entry.name for entry in CONCERNS if entry.observe}
    assert {concern.part_name for concern in features.concerns()} <= listed | of_vendors | taken_with_arguments


def test_each_addon_has_its_objects():
    assert sorted(ledger_name(addon.name) for addon in features.addons()) == sorted(addons.modules())


def test_a_feature_names_only_keys_that_exist():
    assert {key for feature in features.by_name().values() for key in feature.keys} <= set(KEYS)


def test_the_driver_the_node_and_env_conf_know_the_same_vendors():
    on_nodes = {vendor.name: set(vendor.parts) for vendor in accelerators.VENDORS}
    assert {vendor.name: vendor.parts for vendor in features.VENDORS} == on_nodes
    assert all(accepts("ACCELERATOR", name) for name in on_nodes)


@pytest.mark.parametrize("vendor", features.VENDORS, ids=lambda vendor: vendor.name)
def test_no_shared_code_compares_a_vendors_name(vendor):
    """Ascend's build of Volcano goes by the same name, and belongs to that add-on."""

    def compares_it(path):
        comparisons = [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Compare)]
        constants = [part for node in comparisons for part in ast.walk(node) if isinstance(part, ast.Constant)]
        return any(constant.value == vendor.name for constant in constants)

    shared = [path for path in SOURCES if path.suffix == ".py" and vendor.name not in path.parts[-3:]]
    assert [path.name for path in shared if compares_it(path)] == (["volcano.py"] if vendor.name == "ascend" else [])
