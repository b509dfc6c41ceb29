"""Gets and checks the files that a run will need, while nothing has changed yet."""

from provision import features
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.plugin_utils.artifacts import downloads
from provision.engine.session import Session
from provision.model.steps import Step
from provision.supply import sources


def fetch(session: Session, files: list[Data], want: Data, logins: Data) -> None:
    for file in files:
        downloads.fetch_for(file, want, logins, session.progress.meter(downloads.name_of(file)))
    session.progress.clear()


def verify_bundle(session: Session, steps: list[Step]) -> None:
    """It takes seconds for each gigabyte, so a run with nothing to do on the nodes leaves it out."""
    bundle = sources.bundle(session.config)
    if bundle and (
        session.options.command == "precheck" or any(step.role in features.concern_names() for step in steps)
    ):
        bundle.verify(session.progress.meter(f"Check {bundle.path.name}"))
        session.progress.clear()
