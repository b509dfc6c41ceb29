"""Writes the collection's generated files: each role's README and meta/main.yml, docs/roles.md, and a few more.

Run `python -m provision.output.role_reference` in a checkout. A test fails while one of the files is stale.
"""

import json
from pathlib import Path

import yaml

from provision import catalogue
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.plugin_utils import role_settings, templates

COMMAND = "python -m provision.output.role_reference"
CHECKOUT = role_settings.ROLES.parent
#: The release of ansible-core whose sanity tests we run. It reads the ignore file of its own name.
SANITY_RELEASE = "2.19"


def _read(path: Path) -> Data:
    return yaml.safe_load(path.read_bytes()) or {}


def _cell(text: str) -> str:
    return text.replace("|", r"\|")


def _shown_default(value: object) -> str:
    is_template = isinstance(value, str) and "{{" in value
    return f"`{value if is_template else json.dumps(value)}`"


def _row(name: str, option: Data, default: str) -> str:
    """Describe one variable as a row of a Markdown table."""
    kind = f"list of {option['elements']}" if "elements" in option else option["type"]
    meaning = option["description"]
    if "choices" in option:
        meaning += f". Choices: {', '.join(f'`{choice}`' for choice in option['choices'])}"
    return f"| `{name}` | {kind} | {_cell(default)} | {_cell(meaning)} |"


def _describe(folder: Path) -> Data:
    """Collect what the templates say of a role, from its argument spec and its defaults."""
    role, spec = folder.name, role_settings.argument_spec(folder.name)
    defaults = _read(folder / "defaults/main.yml")
    keys = spec["options"][f"{role}_settings"]["options"]
    required_keys = [key for key, option in keys.items() if option.get("required")]
    required = [f"{role}_{key}" for key in required_keys if f"{role}_{key}" not in defaults]
    shown = {name: _shown_default(value) for name, value in defaults.items()} | dict.fromkeys(required, "**required**")
    return {
        "name": role,
        "summary": spec["short_description"],
        "notes": spec.get("description", []),
        "rows": [_row(name, option, shown.get(name, "")) for name, option in spec["options"].items()],
        "required": required,
        "required_keys": required_keys,
    }


def _systems() -> list[Data]:
    """List each system of the catalogue, with what a node must know to install a runtime."""
    systems = dict.fromkeys(platform.system for platform in catalogue.platforms().values())
    return [{"name": system.name, "version": system.version, **system.entry} for system in systems]


def _render(template: str, **variables: object) -> str:
    environment = templates.environment()
    environment.filters["json"] = lambda value: json.dumps(value, ensure_ascii=False)
    return environment.get_template(f"generated/{template}.j2").render(variables, command=COMMAND)


def generated_files() -> dict[Path, str]:
    """Return the text of every generated file, by its path."""
    roles = [_describe(folder) for folder in sorted(role_settings.ROLES.iterdir())]
    modules = sorted(path.name for path in CHECKOUT.glob("plugins/modules/*.py"))
    oldest_ansible = _read(CHECKOUT / "meta/runtime.yml")["requires_ansible"].removeprefix(">=")
    docker_repository = catalogue.table("mirrors")["docker"]["official"]
    texts = {
        "docs/roles.md": _render("roles.md", roles=roles),
        f"tests/sanity/ignore-{SANITY_RELEASE}.txt": _render("sanity-ignore.txt", modules=modules),
        "plugins/module_utils/runtime/defaults/systems.py": _render(
            "systems.py", systems=_systems(), docker_repository=docker_repository
        ),
    }
    for role in roles:
        texts[f"roles/{role['name']}/README.md"] = _render("role-readme.md", role=role)
        texts[f"roles/{role['name']}/meta/main.yml"] = _render("role-meta.yml", role=role, ansible=oldest_ansible)
    return {CHECKOUT / name: text for name, text in texts.items()}


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text, encoding="utf-8")
