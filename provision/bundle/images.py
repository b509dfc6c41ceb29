"""A bundle's images: one OCI layout, filled and emptied by skopeo."""

import contextlib
import hashlib
import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from provision.bundle import tools
from provision.cluster.plugins.module_utils.core import logins
from provision.cluster.plugins.module_utils.core.change import Data, Problem
from provision.cluster.plugins.module_utils.net import registry, web_faults
from provision.cluster.plugins.module_utils.net.web import Web
from provision.cluster.plugins.plugin_utils.artifacts.bundles import REFERENCE, Bundle, blob
from provision.config import Config
from provision.model import registries
from provision.resolve.needs import Image
from provision.supply.downloads import ca_bundle

_INDEX = "application/vnd.oci.image.index.v1+json"


@contextlib.contextmanager
def _access(config: Config, side: str, reference: str) -> Iterator[list[str]]:
    """skopeo's options for one end of a copy. A login travels in a file, which keeps it out of the process list."""
    host = reference.split("/")[0]
    options = [f"--{side}-tls-verify=false"] if host in config.insecure_registries else []
    with tempfile.TemporaryDirectory() as private:
        if login := config.registry_logins.get(host):
            Path(private, "auth.json").write_text(json.dumps({"auths": {host: {"auth": logins.basic(login)}}}))
            options.append(f"--{side}-authfile={private}/auth.json")
        if config.ca_bundle:
            Path(private, "site.crt").write_text(ca_bundle(config))
            options.append(f"--{side}-cert-dir={private}")
        yield ["--quiet", "--retry-times=3", *options]


class _Prober:
    """A host that was out of reach by a route is not waited for again."""

    def __init__(self, config: Config, architecture: str) -> None:
        self._dead: dict[tuple[str, str], Data] = {}
        self._request: Data = {"mirrors": [], "insecure": list(config.insecure_registries)}
        self._request |= {"architecture": architecture, "logins": config.registry_logins}

    def __call__(self, web: Web, reference: str) -> Data | None:
        key = reference.split("/")[0], str(web.proxies)
        failure = self._dead.get(key) or registry.probe(web, reference, self._request)
        if failure and failure["cause"] not in web_faults.ANSWERS:
            self._dead[key] = failure
        return failure


def _copy(config: Config, layout: Path, reference: str, architecture: str, web: Web) -> Data:
    """Returns the descriptor of the manifest, which skopeo lists under a name that the next copy takes over."""
    with _access(config, "src", reference) as options:
        command = ["skopeo", "--override-os=linux", f"--override-arch={architecture}", "copy", *options]
        target = ["--dest-oci-accept-uncompressed-layers", f"docker://{reference}", f"oci:{layout.name}:newest"]
        tools.run(*command, *target, route=web.proxies, cwd=layout.parent)
    listed = json.loads((layout / "index.json").read_text())["manifests"]
    descriptor: Data = next(one for one in listed if one.pop("annotations", {}).get(REFERENCE) == "newest")
    return descriptor | {"platform": {"architecture": architecture, "os": "linux"}}


def gather(
    config: Config, images: list[Image], architectures: list[str], layout: Path, say: Callable[[str], None]
) -> None:
    """Each under its maker's name. The site's registry may be the one that this bundle is to fill, so others follow."""
    public = config.model_copy(update={"image_registry": None})
    probers, index = {one: _Prober(config, one) for one in architectures}, []
    for image in images:
        manifests = []
        for architecture in architectures:
            say(f"{image.original} for {architecture}")
            places = image.places(config, architecture) + registries.places(public, image.original, architecture)
            reference, web = tools.first_working(
                config,
                f"{image.original} for {architecture}",
                dict.fromkeys([*places, image.original]),
                probers[architecture],
            )
            manifests.append(_copy(config, layout, reference, architecture, web))
        content = json.dumps({"schemaVersion": 2, "mediaType": _INDEX, "manifests": manifests}).encode()
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        (layout / blob(digest)).write_bytes(content)
        index.append(
            {"mediaType": _INDEX, "digest": digest, "size": len(content), "annotations": {REFERENCE: image.original}}
        )
    (layout / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": index}))


def push(config: Config, bundle: Bundle, scratch: Path, say: Callable[[str], None]) -> Iterator[str]:
    """To the names that nodes will ask IMAGE_REGISTRY for, in Docker's format, which every runtime reads."""
    targets = {original: registries.places(config, original, "")[0] for original in bundle.images}
    prober = _Prober(config, "")

    def reachable(web: Web, reference: str) -> Data | None:
        failure = prober(web, reference)
        return None if failure and failure["cause"] in (web_faults.MISSING, web_faults.WRONG_ARCHITECTURE) else failure

    try:
        web = tools.first_working(config, "", list(targets.values())[:1], reachable)[1]
    except Problem as problem:
        fix = "Check IMAGE_REGISTRY, REGISTRY_LOGINS, INSECURE_REGISTRIES and CA_BUNDLE."
        message = f"This machine cannot use {config.image_registry}."
        raise Problem(tools.FAULT, message, problem.details["evidence"], fix) from problem
    for name, member in bundle.under("images").items():
        bundle.extract(member, scratch / "images" / name)
    for original, target in targets.items():
        say(f"Push {target}")
        with _access(config, "dest", target) as options:
            command = [
                "skopeo",
                "copy",
                "--all",
                "--format=v2s2",
                *options,
                f"oci:images:{original}",
                f"docker://{target}",
            ]
            tools.run(*command, route=web.proxies, cwd=scratch)
        yield target
