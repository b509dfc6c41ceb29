"""Renders the Jinja2 files in the collection's `templates/` folder.

A node has no Jinja, and a concern's `diff` must know the text of its files. So the controller renders them, for the
driver's plan and for the roles alike, and they travel to the node among the role's settings.
"""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar, cast

import jinja2

from ..module_utils.core.files import HEADER

FOLDER = Path(__file__).resolve().parents[2] / "templates"
Settings = TypeVar("Settings", bound=Mapping[str, object])


def environment(autoescape: bool = False) -> jinja2.Environment:
    """Make an environment that loads from `templates/`, and in which a misspelt variable is an error."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(FOLDER),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        autoescape=autoescape,
    )


@functools.cache
def _templates_of(role: str) -> dict[str, jinja2.Template]:
    return {
        path.stem: environment().get_template(f"{role}/{path.name}") for path in sorted(FOLDER.glob(f"{role}/*.j2"))
    }


def with_texts(settings: Settings, role: str) -> Settings:
    """Add `texts` to a role's settings: each `templates/ROLE/NAME.j2`, rendered with those settings, by its NAME.

    A template also has `header`, the comment that marks a file as ours. It never sees a secret.
    """
    variables = {name: value for name, value in settings.items() if name != "logins"}
    variables["header"] = HEADER.strip()
    texts = {name: template.render(variables) for name, template in _templates_of(role).items()}
    return cast(Settings, {**settings, "texts": texts}) if texts else settings
