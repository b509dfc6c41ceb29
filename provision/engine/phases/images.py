"""The phases of `provision images load FILE|NAME`."""

import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from provision.cluster.plugins.module_utils.runtime import image_archive
from provision.engine.advice import advise_on_holds
from provision.engine.asking import ask_consent
from provision.engine.phase import Phase
from provision.engine.results import changes_in, result_of, state_after
from provision.engine.run import Run
from provision.features.runtime.images import IMAGES
from provision.findings import Finding, UsageError
from provision.model.desired import Node
from provision.model.steps import Step
from provision.store import image_archives
from provision.store.image_archives import Image
from provision.transport.events import Event

_ARCHIVE = "images.tar"
#: The first Docker that reads OCI archives.
_DOCKER_WITH_OCI = [25]


@dataclass
class LoadRun(Run):
    archive: Path = field(init=False)
    images: list[Image] = field(default_factory=list)
    #: The settings of the module that loads them, by node.
    loads: dict[str, image_archive.Settings] = field(default_factory=dict)


def _save_from_docker(name: str, archive: Path) -> None:
    complaint = "this machine has no Docker"
    if shutil.which("docker") and re.fullmatch(r"[a-z0-9][\w./:@-]*", name):
        command = ["docker", "save", f"--output={archive}", name]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if not done.returncode:
            return
        complaint = done.stderr.strip()
    message = f"{name} is no file, and no image of the local Docker."
    raise UsageError([Finding("usage", "error", None, message, complaint, "Check the name.")])


class ReadImages(Phase[LoadRun]):
    """Read the archive that the user named, or make one of an image in this machine's Docker."""

    title = "Read the images"

    def run(self, run: LoadRun) -> None:
        given = str(run.options.file)
        if Path(given).is_file():
            run.archive = Path(given).absolute()
        else:
            run.archive = run.session.scratch_folder() / _ARCHIVE
            _save_from_docker(given, run.archive)
        run.images = image_archives.read(run.archive)


def _obstacle(node: Node, images: list[Image]) -> Finding | None:
    if not node.parts[node.runtime]["live"]:
        message, fix = f"Its {node.runtime} is not running for kubelet.", "Run `provision apply` first."
        return Finding("runtime-not-ready", "error", node.name, message, fix=fix)
    has_an_old_docker = node.runtime == "docker" and node.parts["docker"]["version"] < _DOCKER_WITH_OCI
    if has_an_old_docker and not all(image.for_any_docker for image in images):
        message = "Its Docker does not read OCI archives."
        fix = "Convert it: `skopeo copy oci-archive:FILE docker-archive:NEW:NAME:TAG`."
        return Finding("image-archive-unreadable", "error", node.name, message, fix=fix)
    return None


class PlanLoad(Phase[LoadRun]):
    """List a step for each node that lacks an image of its architecture."""

    title = "Plan the changes"

    def run(self, run: LoadRun) -> None:
        for node in run.nodes_in_scope:
            images = [image for image in run.images if image.architecture == node.platform.architecture]
            if obstacle := _obstacle(node, images) if images else self._wrong_architecture(run, node):
                run.session.report([obstacle])
                continue
            load = run.loads[node.name] = image_archive.Settings(
                runtime=node.runtime,
                archive={"name": _ARCHIVE, "path": str(run.archive)},
                images={image.name: list(image.ids) for image in images},
            )
            if changes := image_archive.diff(node.parts["images"], load):
                run.outcome.steps.append(Step(node.name, IMAGES.name, changes))
        if not run.outcome.steps and not run.outcome.errors:
            run.outcome.next.append("Nothing to change.")

    def _wrong_architecture(self, run: LoadRun, node: Node) -> Finding:
        """Return the finding for a node that no image suits. It is an error only if that goes for every node."""
        architectures = {image.architecture for image in run.images}
        suits_another = any(other.platform.architecture in architectures for other in run.nodes_in_scope)
        message = f"It is left out: the archive is for {', '.join(sorted(architectures))}."
        fix = f"Load a build for {node.platform.architecture} too."
        return Finding("image-wrong-architecture", "info" if suits_another else "error", node.name, message, fix=fix)


class LoadImages(Phase[LoadRun]):
    """Ask for any consent that is needed, and load the images on the nodes that have it."""

    title = "Load the images"

    def is_needed(self, run: LoadRun) -> bool:
        return bool(run.outcome.steps)

    def run(self, run: LoadRun) -> None:
        outcome = run.outcome
        run.consent = ask_consent(run.session, outcome.steps)
        for step in outcome.steps:
            if not step.consent.issubset(run.consent):
                step.state = "held"
        due = {step.node: step for step in outcome.steps if step.due}

        def listen(event: Event) -> None:
            if "changes" in result_of(event):
                due[event.host].changes = changes_in(event)
                due[event.host].state = state_after(event)

        hosts = {
            node.name: (node.seen.target, {"provision_load": run.loads[node.name], "provision_consent": run.consent})
            for node in run.nodes_in_scope
            if node.name in due
        }
        if hosts and not outcome.has_cluster_error():
            run.session.play("load", hosts, {}, listen)
        advise_on_holds(outcome)
