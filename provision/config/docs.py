"""Writes the keys' definitions out, as the `init` template and as the reference page."""

import shlex
import textwrap
from collections.abc import Mapping
from pathlib import Path

import jinja2

from provision.config import mistakes, nodes, settings, shell
from provision.config.model import KEYS, Key

_PACKAGE = Path(__file__).parent


def render_template(values: Mapping[str, str], examples: Mapping[str, str] | None = None) -> str:
    """A commented env.conf that assigns `values` and shows every other key commented out, with its example."""
    live = {name.upper(): value for name, value in values.items()}
    keys = {name: key for name, key in KEYS.items() if key.scope != "node"}
    if unknown := live.keys() - keys.keys():
        raise ValueError(f"not keys of env.conf: {', '.join(sorted(unknown))}")
    template = _PACKAGE.parent / "cluster/templates/env.conf.j2"
    return _render(template, sections=_sections(keys), live=live, examples=examples or {})


def render_reference() -> str:
    return _render(
        _PACKAGE / "reference.md.j2",
        sections=_sections(KEYS),
        max_nodes=f"{nodes.MAX_NODES:,}",
        max_pieces=f"{shell.MAX_PIECES:,}",
        max_entry_length=f"{settings.MAX_ENTRY_LENGTH:,}",
        max_shown=mistakes.MAX_SHOWN,
    )


def _sections(keys: Mapping[str, Key]) -> dict[str, dict[str, Key]]:
    sections: dict[str, dict[str, Key]] = {}
    for name, key in keys.items():
        sections.setdefault(key.section, {})[name] = key
    return sections


def _comment(text: str) -> str:
    return textwrap.fill(
        text.replace("`", ""), 100, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False
    )


def _render(template: Path, **variables: object) -> str:
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined)
    environment.filters.update(quote=shlex.quote, comment=_comment)
    return environment.from_string(template.read_text(encoding="utf-8")).render(variables)
