"""Reads the files that EXTRA_SCHEDULERS names."""

from collections import Counter
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from provision.cluster.plugins.plugin_utils.reading import user_yaml
from provision.cluster.plugins.plugin_utils.reading.user_files import BadFile
from provision.config import values
from provision.config.mistakes import Invalid, shorten

MAX_SCHEDULERS = 20
#: The names of the schedulers that Kubernetes and the add-ons run.
_TAKEN = ("default-scheduler", "volcano", "hami-scheduler")


class Scheduler(BaseModel):
    """A further scheduler, as its file describes it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(pattern=r"^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$")
    #: Empty for the cluster's own kube-scheduler.
    image: str = Field(default="", pattern=r"^[a-z0-9][A-Za-z0-9_./:@-]*$")
    command: list[str] = []
    #: These three are in Kubernetes' own formats, and are passed on as they are.
    profile: dict[str, Any] = {}
    extenders: list[dict[str, Any]] = []
    rules: list[dict[str, Any]] = []


def read(text: str) -> Scheduler:
    """Read and check the file at this path."""
    fix = f"Write one mapping with `name`, and any of {', '.join(list(Scheduler.model_fields)[1:])}."
    try:
        file = user_yaml.read(values.existing_file(text), user_yaml.SCHEDULER)
        documents = [document.value for document in file.documents()]
        if len(documents) != 1 or not isinstance(documents[0], dict):
            raise Invalid("does not describe one scheduler", fix)
        scheduler = Scheduler.model_validate(documents[0])
    except BadFile as bad:
        raise Invalid.in_file(bad) from None
    except ValidationError as error:
        faults = "; ".join(
            f"{shorten('.'.join(map(str, fault['loc'])))}: {fault['msg']}" for fault in error.errors()[:3]
        )
        raise Invalid(f"does not describe a scheduler ({faults})", fix) from None
    if scheduler.name in _TAKEN:
        raise Invalid(f"takes the name {scheduler.name}, which is another scheduler's", "Give it a name of its own.")
    if scheduler.profile.get("schedulerName", scheduler.name) != scheduler.name:
        raise Invalid("has a profile whose schedulerName is not its name", "Remove schedulerName.")
    return scheduler


def distinct(schedulers: list[Scheduler]) -> tuple[Scheduler, ...]:
    """Return the schedulers, unless two share a name."""
    ((name, count),) = Counter(scheduler.name for scheduler in schedulers).most_common(1)
    if count > 1:
        raise Invalid(f"has two schedulers named {name}", "Give each a name of its own.")
    return tuple(schedulers)
