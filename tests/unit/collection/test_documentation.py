"""The generated files are current, and the modules' examples would be accepted."""

import importlib

import pytest
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from provision.cluster.plugins.plugin_utils.role_settings import ROLES, argument_spec
from provision.output import role_reference

#: The role whose settings a module's example has, where the two are not named alike.
ROLE_OF_MODULE = {"packages": "kubernetes_packages", "objects": "extra_manifests"}
MODULES = sorted(path.stem for path in ROLES.parent.glob("plugins/modules/*.py"))


def test_the_generated_files_are_current():
    texts = role_reference.generated_files()
    stale = [str(path) for path, text in texts.items() if not path.exists() or path.read_text() != text]
    assert not stale, f"run: {role_reference.COMMAND}"


def test_a_readme_gives_defaults_and_says_what_is_required():
    readme = role_reference.generated_files()[ROLES / "calico/README.md"]
    assert "| `calico_mtu` | int | `0` |" in readme
    assert "| `calico_pod_cidr` | str | **required** |" in readme


@pytest.mark.parametrize("module", MODULES)
def test_a_modules_example_calls_it_with_settings_that_its_role_accepts(module):
    example = yaml.safe_load(importlib.import_module(f"provision.cluster.plugins.modules.{module}").EXAMPLES)[-1]
    arguments, role = example[f"provision.cluster.{module}"], ROLE_OF_MODULE.get(module, module)
    if (ROLES / role).exists():
        settings = example["vars"]["wanted"] if "vars" in example else arguments["settings"]
        spec = argument_spec(role)["options"][f"{role}_settings"]
        assert not ArgumentSpecValidator({"settings": spec}).validate({"settings": settings}).error_messages
