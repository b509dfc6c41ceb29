"""Where the vendors' files, packages and images come from."""

from collections.abc import Collection

from provision import catalogue
from provision.catalogue import Platform
from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.plugin_utils.artifacts import sum_files
from provision.config import Config
from provision.model.stack import Stack
from provision.supply import sources
from provision.supply.registries import Offer, mirrored


def given_file(config: Config, place: str) -> Data:
    """One that env.conf names by path or URL."""
    name = place.rpartition("/")[2]
    if "://" not in place:
        return {"name": name, "path": place}
    instead = "ASCEND_DRIVER or ASCEND_FIRMWARE to its path"
    return {"name": name, "urls": [place], "sha256": "", "instead": instead, **sources.listed_checksums(config)}


def mindcluster_file(config: Config, stack: Stack, part: str, machine: str) -> Data:
    """A component's zip, or with the part `runtime` the runtime's installer."""
    version, release = stack.mindcluster, stack.release
    name = f"Ascend-mindxdl-{part}_{version}_linux-{machine}.zip"
    if part == "runtime":
        name = f"Ascend-docker-runtime_{version}_linux-{machine}.run"
    if config.ascend_packages and (config.ascend_packages / name).is_file():
        return {"name": name, "path": str(config.ascend_packages / name), "sum_file": sum_files.OPTIONAL}
    pin = release.get("sha256", {}).get(part, {}).get(machine, "")
    places = [*([release["pinned_download"]] if pin else []), catalogue.table("mindcluster")["download"]]
    urls = [sources.site_url(config, place.format(version=version, name=name)) for place in places]
    file = {"name": name, "urls": urls, "sha256": pin, "instead": "ASCEND_PACKAGES to its folder"}
    if release.get("sum_files") and not pin:
        file["sum_file"] = sum_files.OPTIONAL if config.file_mirror else sum_files.REQUIRED
    return file if pin else file | sources.listed_checksums(config)


def _own_image(config: Config, stack: Stack, component: str) -> Data:
    """The `suffix` and `dockerfile` of a component's image where the cluster's chips need their own; else nothing.

    One DaemonSet serves all NPU nodes. For a bundle no node is in sight, and ACCELERATOR_TYPE tells the chip.
    """
    if catalogue.table("mindcluster")["components"][component]["runs_on"] != "npu":
        return {}
    kinds = catalogue.table("accelerators")["server_types"]
    configs = [config, *map(config.for_node, config.host_vars)]
    named = {kinds[one.accelerator_type]["chip"] for one in configs if one.accelerator_type in kinds}
    own: dict[str, Data] = stack.release.get("own_images", {})
    return next((own[chip] for chip in own if chip in named or catalogue.chips()[chip]["label"] in stack.npus), {})


def dockerfile(config: Config, stack: Stack, component: str, usual: str) -> str:
    """The pattern of the file in a component's zip from which its image is built."""
    if component == "volcano":
        return f"volcano-v{stack.volcano_version}*/{usual}"
    return str(_own_image(config, stack, component).get("dockerfile", usual))


def _suffix(config: Config, stack: Stack, component: str) -> str:
    usual = stack.release["suffixes"]["volcano" if component == "volcano" else "others"]
    return str(_own_image(config, stack, component).get("suffix", usual))


def _mindcluster_images(config: Config, stack: Stack, in_use: Collection[str] | None) -> Offer:
    """By the tags that the vendor publishes.

    Its manifests and its guide to building name them with no suffix. A cluster or a bundle that has those keeps them,
    and they are the last choice in a site's own registry.
    """
    table = catalogue.table("mindcluster")
    published: dict[str, str] = {}
    plain: dict[str, str] = {}
    for component in stack.components:
        tag = f"v{stack.volcano_version}-v{stack.mindcluster}" if component == "volcano" else f"v{stack.mindcluster}"
        for name in table["components"][component]["images"]:
            plain[name] = f"{table['registry']}/{name}:{tag}"
            published[name] = plain[name] + _suffix(config, stack, component)
    bundle = sources.bundle(config)
    if bundle and not bundle.images.keys().isdisjoint(plain.values()):
        return Offer.of(config, plain)
    if in_use is None or published == plain:
        return Offer.of(config, published)
    may_serve = config.image_registry and not any(_own_image(config, stack, one) for one in stack.components)
    others = [names for names in mirrored(config, plain) if may_serve or any(one in in_use for one in names.values())]
    return Offer(published, mirrored(config, published) + others)


def gpu_plugin(config: Config) -> Data:
    found: Data = catalogue.table("addons")["hami" if config.gpu_sharing == "hami" else "nvidia_plugin"]
    return found


def offers(config: Config, stack: Stack, in_use: Collection[str] | None = None) -> dict[str, Offer]:
    """The images of each add-on's role. Ascend's Volcano is among MindCluster's.

    `in_use` has the images that the cluster runs or its nodes hold. It is None with no node in sight.
    """
    community = stack.volcano == "community" and stack.volcano_version and "volcano" not in stack.foreign
    names = catalogue.table("addons")["volcano"]["images"] if community else []
    gpus = gpu_plugin(config)["images"] if stack.gpus and "gpu_plugin" not in stack.foreign else {}
    return {
        "volcano": Offer.of(config, {name: f"docker.io/volcanosh/{name}:v{stack.volcano_version}" for name in names}),
        "mindcluster": _mindcluster_images(config, stack, in_use),
        "gpu_plugin": Offer.of(config, gpus),
    }


def toolkit_sources(config: Config, platform: Platform) -> list[Data]:
    toolkit, family = catalogue.table("addons")["toolkit"], platform.system.entry["family"]
    folder = {"deb": platform.architecture, "rpm": "$basearch"}[family]
    package = {"family": family, "package": "nvidia-container-toolkit", "version": toolkit["version"]}
    package |= sources.listed_checksums(config)
    return [
        {"url": f"{root}/stable/{family}/{folder}", "key_url": f"{root}/gpgkey", "suite": "/", "signed": "index"}
        | package
        for root in sources.roots(config, toolkit["roots"])
    ]


def verify_offer(config: Config) -> Offer:
    return Offer.of(config, {"busybox": catalogue.table("addons")["verify_image"]})


def verify_image(config: Config, in_use: list[str]) -> str:
    """From the region that the cluster's own images come from."""
    china = tuple(home["root"] for home in catalogue.table("mirrors")["images"] if home["region"] == "cn")
    through_china = any(image.startswith(china) for image in in_use)
    return config.verify_image or verify_offer(config).candidates[-1 if through_china else 0]["busybox"]
