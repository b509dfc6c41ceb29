"""Prints docs/roles.md from the roles' argument specs."""

from pathlib import Path

import yaml

_ROLES = Path(__file__).parents[1] / "cluster/roles"
_HEAD = """<!-- Generated: python -m provision.output.role_reference > docs/roles.md -->
# Roles

Each takes one variable, `<role>_settings`, with the keys below. [Without the driver](ansible.md) says how to run them,
and [What changes on a node](nodes.md) what each does.
"""


def _section(role: Path) -> str:
    spec = yaml.safe_load((role / "meta/argument_specs.yml").read_bytes())["argument_specs"]["main"]
    rows = [
        f"| `{key}` | {one['type']} | {'yes' if one.get('required') else ''} | {one['description']} |\n"
        for key, one in spec["options"].pop(f"{role.name}_settings")["options"].items()
    ]
    others = ", ".join(f"`{name}`" for name in spec["options"])
    summary = f"{spec['short_description']}.{f' It also reads {others}.' if others else ''}"
    return f"\n## `{role.name}`\n\n{summary}\n\n| Key | Type | Required | Meaning |\n|---|---|---|---|\n{''.join(rows)}"


def render() -> str:
    return _HEAD + "".join(map(_section, sorted(_ROLES.iterdir())))


if __name__ == "__main__":
    print(render(), end="")
