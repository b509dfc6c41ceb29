"""Gets and checks the files that a run will need, while nothing has changed yet."""

from provision import plan
from provision.cluster.plugins.module_utils.change import Data
from provision.cluster.plugins.plugin_utils import downloads
from provision.plan import Step
from provision.resolve import sources
from provision.session import Session


def fetch(session: Session, files: list[Data], want: Data, logins: Data) -> None:
    for file in files:
        downloads.fetch_for(file, want, logins, session.progress.meter(downloads.name_of(file)))
    session.progress.clear()


def verify_bundle(session: Session, steps: list[Step]) -> None:
    """It takes seconds for each gigabyte, so a run with nothing to do on the nodes leaves it out."""
    bundle = sources.bundle(session.config)
    if bundle and (session.options.command == "precheck" or any(step.role in plan.CONCERNS for step in steps)):
        bundle.verify(session.progress.meter(f"Check {bundle.path.name}"))
        session.progress.clear()
