"""What the command line asked for."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Options:
    command: str
    config: Path
    json: bool = False
    limit: list[str] = field(default_factory=list)
    yes: bool = False
    allow: list[str] = field(default_factory=list)
    skip_check: list[str] = field(default_factory=list)
    verbose: bool = False
    join: str | None = field(default=None, repr=False)
    node_name: str | None = None
    resolve: bool = False
