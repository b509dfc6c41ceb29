"""What every declared feature has: a name, a place in the order, and what it depends on."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from provision.model.checks import Check
from provision.model.stages import Milestone, Stage

#: The keys of env.conf that say where packages, images and files come from.
SOURCE_KEYS = (
    *("MIRROR", "IMAGE_REGISTRY", "BUNDLE", "PACKAGE_MIRROR", "PACKAGE_KEY", "FILE_MIRROR"),
    *("CRI_DOCKERD", "ASCEND_PACKAGES"),
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Feature:
    #: The name of its Ansible role. Its steps show under this name.
    name: str
    stage: Stage
    #: While one of these is held or blocked on the same node, this is too.
    needs: tuple["Feature | Stage | Milestone", ...] = ()
    #: The keys of env.conf that shape it. When one of them is dropped, its changes wait for consent.
    #: A key that no feature lists counts for all.
    keys: tuple[str, ...] = ()
    #: The kinds of consent that only it asks for, each with its question. `--yes` gives none of them.
    consents: Mapping[str, str] = field(default_factory=dict)
    checks: tuple[Check, ...] = ()
