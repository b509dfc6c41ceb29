"""Writes the playbooks that list roles, from the declarations: `python -m provision.output.playbooks`."""

from pathlib import Path

from provision import features
from provision.cluster.plugins.plugin_utils import templates
from provision.model.stages import Stage

FOLDER = templates.FOLDER.with_name("playbooks")


def _between(first: str, last: str) -> list[str]:
    """Return the roles from one stage to another, in order."""
    return [feature.name for feature in features.roles() if Stage[first] <= feature.stage <= Stage[last]]


def render() -> dict[Path, str]:
    environment = templates.environment()
    return {
        FOLDER / name: environment.get_template(f"playbooks/{name}.j2").render(between=_between)
        for name in ("nodes.yml", "cluster.yml")
    }


if __name__ == "__main__":
    for path, text in render().items():
        path.write_text(text, encoding="utf-8")
