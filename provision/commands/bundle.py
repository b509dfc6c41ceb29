"""`provision bundle create`, `verify` and `push`."""

import contextlib
import filecmp
import importlib.metadata
import platform
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from rich.console import Console

from provision import catalogue
from provision.bundle import archive, images, packages, python, tools
from provision.catalogue import Platform
from provision.cluster.plugins.module_utils.core.change import Change, Data, Problem
from provision.cluster.plugins.module_utils.linux import distribution
from provision.cluster.plugins.plugin_utils.artifacts import downloads
from provision.cluster.plugins.plugin_utils.artifacts.bundles import Bundle
from provision.commands import bundle_release
from provision.config import Config
from provision.findings import UsageError
from provision.model.options import Options, Packing
from provision.model.outcome import Outcome
from provision.model.steps import Step
from provision.output.progress import HERE, Progress
from provision.resolve.needs import Needs
from provision.store.workspace import Workspace
from provision.supply import proxies, sources
from provision.supply.downloads import download_route


@contextlib.contextmanager
def _progress() -> Iterator[tuple[Progress, Callable[[str], None]]]:
    progress = Progress(Console(stderr=True))
    try:
        yield progress, partial(progress.phase, HERE)
    finally:
        progress.clear()


def _platforms(options: Packing) -> list[Platform]:
    known, here = catalogue.platforms(), catalogue.system(distribution.release())
    names = [name.lower() for name in options.platforms] or [str(here and Platform(here, platform.machine()))]
    for machine, entry in catalogue.table("systems")["architectures"].items():
        names = [name.replace(f"/{machine}", f"/{entry['name']}") for name in names]
    if not set(names) <= set(known):
        systems = ", ".join(dict.fromkeys(name.partition("/")[0] for name in known))
        raise UsageError.of("--platform needs SYSTEM/amd64 or SYSTEM/arm64.", f"The systems are {systems}.")
    if not all("://" in line.partition(" ")[0] for line in options.repositories):
        raise UsageError.of("--repository needs to start with a URL.", "For apt, quote it with its suite and parts.")
    chosen = [known[name] for name in dict.fromkeys(names)]
    if (options.repositories or options.keyring) and len({one.system for one in chosen}) > 1:
        raise UsageError.of("--repository and --keyring are for one system.", "Give every --platform the same one.")
    return chosen


def _python(options: Packing, config: Config, machine: str) -> Data:
    given = [path for path in options.pythons if machine in path.name]
    if options.pythons and not given:
        raise UsageError.of(f"No --python has {machine} in its name.", "Give one for each architecture.")
    return {"path": str(given[0])} if given else sources.program(config, "python", machine) | {"instead": "--python"}


def _describe(bundle: Bundle, outcome: Outcome) -> None:
    size = bundle.path.stat().st_size
    outcome.extra["bundle"] = bundle.contents | {"bytes": size, "fingerprint": bundle.fingerprint}
    held = f"Kubernetes {bundle.kubernetes} for {', '.join(bundle.platforms)}, with {len(bundle.images)} images"
    outcome.next += [f"{bundle.path}: {held}, in {size >> 20} MB.", f"Its fingerprint is {bundle.fingerprint}."]


def create(options: Options, config: Config, outcome: Outcome) -> None:
    config, target = config.model_copy(update={"bundle": None}), Path(str(options.file)).absolute()
    if target.is_dir() or (target.exists() and not options.yes):
        raise UsageError.of(f"{target} exists already, and is left as it is.", "Name a new file, or give --yes.")
    archive.FILE.check(target)
    platforms = _platforms(options.packing)
    machines = sorted({one.machine for one in platforms})
    pythons = {machine: _python(options.packing, config, machine) for machine in machines}
    tools.require(
        "skopeo", *sorted({name for one in platforms for name in packages.PROGRAMS[one.system.entry["family"]]})
    )
    Workspace(config.path, "bundle")
    needs = Needs(config, bundle_release.choose(config, platforms))
    with _progress() as (progress, say), tempfile.TemporaryDirectory(dir=target.parent, prefix=".bundle-") as scratch:
        folder = Path(scratch, "contents")
        (folder / "files").mkdir(parents=True)

        def fetch(file: Data) -> Path:
            meter = progress.meter(downloads.name_of(file))
            return downloads.fetch_for(file, download_route(config), proxies.secrets(config), meter)

        say("Manifests and the vendors' files")
        for file in [file for machine in machines for file in needs.files(machine)]:
            fetched, member = fetch(file), folder / "files" / downloads.name_of(file)
            if member.exists() and not filecmp.cmp(fetched, member, shallow=False):
                raise Problem(tools.FAULT, f"Two different files are named {member.name}.", fix="Rename one of them.")
            shutil.copyfile(fetched, member)
        say("provision and its Python")
        python.gather(platforms, {machine: fetch(file) for machine, file in pythons.items()}, folder / "provision")
        for one in platforms:
            say(f"Packages for {one}")
            packages.gather(needs, one, options.packing, folder / f"packages/{one}")
        images.gather(config, needs.images(), list(map(catalogue.architecture, machines)), folder / "images", say)
        say(f"Write {target.name}")
        contents = {"provision": importlib.metadata.version("provision"), "platforms": list(map(str, platforms))}
        versions = {"kubernetes": needs.release.version, "mindcluster": needs.mindcluster}
        archive.write(folder, {**contents, **versions}, Path(scratch, "draft"))
        Path(scratch, "draft").replace(target)
    _describe(Bundle(target), outcome)
    outcome.next += bundle_release.notes(config, needs.release)
    outcome.next.append("Next: copy it to the site, and name it in BUNDLE there.")


def verify(options: Options, outcome: Outcome) -> Bundle:
    bundle = Bundle(Path(str(options.file)))
    with _progress() as (progress, _):
        bundle.verify(progress.meter(f"Check {bundle.path.name}"))
    _describe(bundle, outcome)
    return bundle


def push(options: Options, config: Config, outcome: Outcome) -> None:
    if not config.image_registry:
        raise UsageError.of("There is no registry to fill.", "Name it in IMAGE_REGISTRY.")
    tools.require("skopeo")
    bundle, step = verify(options, outcome), Step(None, "images", state="done")
    outcome.steps.append(step)
    with _progress() as (_, say), tempfile.TemporaryDirectory(dir=Workspace(config.path, "bundle").folder) as scratch:
        for target in images.push(config, bundle, Path(scratch), say):
            step.changes.append(Change(target, "Push the image"))
