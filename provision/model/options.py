"""What the command line asked for."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Packing:
    """The options of `bundle create`."""

    platforms: list[str] = field(default_factory=list)
    #: In place of the catalogue's repositories of the system, and of their key.
    repositories: list[str] = field(default_factory=list)
    keyring: Path | None = None
    pythons: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class Doctoring:
    """The options of `doctor`."""

    pod: str = ""
    kubeconfig: Path | None = None
    save: Path | None = None
    source: Path | None = None
    html: Path | None = None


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
    #: The word after `bundle`, `images` or `certs`, and the file or image that the command is about.
    action: str = ""
    file: str | None = None
    packing: Packing = field(default_factory=Packing)
    doctor: Doctoring = field(default_factory=Doctoring)
    #: The node to remove.
    node: str = ""
    #: The finding to explain.
    id: str = ""
    metrics: Path | None = None
    #: How many workers may be interrupted at a time.
    batch: int = 1
    reboot: bool = False

    @property
    def changes_nodes(self) -> bool:
        always = ("master", "worker", "apply", "remove", "reset", "restore", "upgrade")
        return self.command in always or (self.command, self.action) in (("images", "load"), ("certs", "renew"))
