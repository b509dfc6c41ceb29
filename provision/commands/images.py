"""`provision images`, and `images load`."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.runtime import image_archive
from provision.commands import bundle_release
from provision.config import Config
from provision.engine.advice import advise_on_holds
from provision.engine.asking import ask_consent
from provision.engine.observing import observe
from provision.engine.scope import scope
from provision.engine.session import Session
from provision.engine.survey import changes_in
from provision.findings import Finding, UsageError
from provision.model.desired import Node
from provision.model.outcome import Outcome
from provision.model.steps import Step
from provision.resolve import releases
from provision.resolve.needs import Needs
from provision.store import image_archives
from provision.store.image_archives import Image
from provision.supply import sources
from provision.transport.runner import Event


def listing(config: Config, outcome: Outcome) -> None:
    bundle, release = sources.bundle(config), releases.release_for(config, None)
    outcome.extra["images"] = [
        {"part": image.part, "image": image.original, "sources": image.places(config, "amd64")}
        | ({"sources": [f"the bundle: {', '.join(bundle.images.get(image.original, ['absent']))}"]} if bundle else {})
        for image in Needs(config, release).images()
    ]
    outcome.next += bundle_release.notes(config, release)
    if releases.is_open(config):
        outcome.next.append(
            f"These are the images of {release.version}, and your package source may offer another patch. "
            "`provision precheck` shows which: to fill a registry, set that one in K8S_VERSION."
        )
    if config.accelerator == "auto":
        outcome.next.append("With ACCELERATOR=auto this lists both vendors'. Each node gets only what it needs.")


def _archive(given: str, scratch: Path) -> Path:
    if Path(given).is_file():
        return Path(given).absolute()
    complaint = "this machine has no Docker"
    if shutil.which("docker") and re.fullmatch(r"[a-z0-9][\w./:@-]*", given):
        command = ["docker", "save", f"--output={scratch}/images.tar", given]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if not done.returncode:
            return scratch / "images.tar"
        complaint = done.stderr.strip()
    message = f"{given} is no file, and no image of the local Docker."
    raise UsageError([Finding("usage", "error", None, message, complaint, "Check the name.")])


def obstacle(node: Node, images: list[Image]) -> Finding | None:
    state = node.parts[node.runtime]
    if not state["live"]:
        message, fix = f"Its {node.runtime} is not running for kubelet.", "Run `provision apply` first."
        return Finding("runtime-not-ready", "error", node.name, message, fix=fix)
    if node.runtime == "docker" and state["version"] < [25] and not all(image.for_any_docker for image in images):
        fix = "Convert it: `skopeo copy oci-archive:FILE docker-archive:NEW:NAME:TAG`."
        return Finding(
            "image-archive-unreadable", "error", node.name, "Its Docker does not read OCI archives.", fix=fix
        )
    return None


def _plan(session: Session, images: list[Image], archive: Path) -> dict[str, tuple[Node, Data]]:
    fleet, desired = observe(session, probe=False)
    names, found = scope(session, fleet, desired), {}
    nodes = [node for node in desired.nodes if node.name in names]
    suitable = [node for node in nodes if node.platform.architecture in {image.architecture for image in images}]
    for node in nodes:
        own = [image for image in images if image.architecture == node.platform.architecture]
        if not own:
            message = f"It is left out: the archive is for {', '.join(sorted({one.architecture for one in images}))}."
            fix = f"Load a build for {node.platform.architecture} too."
            session.report(
                [Finding("image-wrong-architecture", "info" if suitable else "error", node.name, message, fix=fix)]
            )
        elif finding := obstacle(node, own):
            session.report([finding])
        else:
            file = {"name": "images.tar", "path": str(archive)}
            found[node.name] = (
                node,
                {"runtime": node.runtime, "archive": file, "images": {one.name: list(one.ids) for one in own}},
            )
    return found


def load(session: Session) -> None:
    outcome = session.outcome
    with tempfile.TemporaryDirectory(dir=session.workspace.folder) as scratch:
        archive = _archive(str(session.options.file), Path(scratch))
        wanted = _plan(session, image_archives.read(archive), archive)
        steps = [
            Step(name, "images", image_archive.diff(node.parts["images"], want))
            for name, (node, want) in wanted.items()
        ]
        outcome.steps = [step for step in steps if step.changes]
        consent = ask_consent(session, outcome.steps)
        for step in outcome.steps:
            step.state = "held" if step.consent - set(consent) else "planned"
        due = {str(step.node): step for step in outcome.steps if step.due}

        def listen(event: Event) -> None:
            if "changes" in event.result:
                due[event.host].changes = changes_in(event)
                due[event.host].state = "held" if event.result.get("held") else "done"

        hosts = {
            name: (wanted[name][0].seen.target, {"provision_load": wanted[name][1], "provision_consent": consent})
            for name in due
        }
        if hosts and not any(error.node is None for error in outcome.errors):
            session.play("load", hosts, {}, listen)
    advise_on_holds(outcome)
    if not outcome.steps and not outcome.errors:
        outcome.next.append("Nothing to change.")
