"""Where the vendors' files, packages and images come from."""

from provision import catalogue
from provision.catalogue import Platform
from provision.cluster.plugins.module_utils.change import Data
from provision.config import Config
from provision.resolve import sources
from provision.resolve.registries import Offer, mirrored
from provision.stack import Stack


def given_file(place: str) -> Data:
    """One that env.conf names by path or URL."""
    name = place.rpartition("/")[2]
    return {"name": name, "urls": [place], "sha256": ""} if "://" in place else {"name": name, "path": place}


def mindcluster_file(config: Config, stack: Stack, part: str, machine: str) -> Data:
    """A component's zip, or with the part `runtime` the runtime's installer."""
    version, release = stack.mindcluster, stack.release
    name = f"Ascend-mindxdl-{part}_{version}_linux-{machine}.zip"
    if part == "runtime":
        name = f"Ascend-docker-runtime_{version}_linux-{machine}.run"
    if config.ascend_packages and (config.ascend_packages / name).is_file():
        return {"name": name, "path": str(config.ascend_packages / name)}
    pin = release.get("sha256", {}).get(part, {}).get(machine, "")
    places = [*([release["pinned_download"]] if pin else []), catalogue.table("mindcluster")["download"]]
    urls = [sources.site_url(config, place.format(version=version, name=name)) for place in places]
    return {"name": name, "urls": urls, "sha256": pin, "instead": "ASCEND_PACKAGES to its folder"}


def _mindcluster_images(config: Config, stack: Stack) -> Offer:
    table, variants = catalogue.table("mindcluster"), []
    for of_volcano, of_others in stack.release["suffixes"]:
        images: dict[str, str] = {}
        for component in stack.components:
            tag = f"v{stack.mindcluster}{of_others}"
            if component == "volcano":
                tag = f"v{stack.volcano_version}-v{stack.mindcluster}{of_volcano}"
            images |= {name: f"{table['registry']}/{name}:{tag}" for name in table["components"][component]["images"]}
        variants.append(images)
    return Offer(variants[0], [names for images in variants for names in mirrored(config, images)])


def gpu_plugin(config: Config) -> Data:
    found: Data = catalogue.table("addons")["hami" if config.gpu_sharing == "hami" else "nvidia_plugin"]
    return found


def offers(config: Config, stack: Stack) -> dict[str, Offer]:
    """The images of each add-on's role. Ascend's Volcano is among MindCluster's."""
    community = stack.volcano == "community" and stack.volcano_version and "volcano" not in stack.foreign
    names = catalogue.table("addons")["volcano"]["images"] if community else []
    gpus = gpu_plugin(config)["images"] if stack.gpus and "gpu_plugin" not in stack.foreign else {}
    return {
        "volcano": Offer.of(config, {name: f"docker.io/volcanosh/{name}:v{stack.volcano_version}" for name in names}),
        "mindcluster": _mindcluster_images(config, stack),
        "gpu_plugin": Offer.of(config, gpus),
    }


def toolkit_sources(config: Config, platform: Platform) -> list[Data]:
    toolkit, family = catalogue.table("addons")["toolkit"], platform.system.entry["family"]
    folder = {"deb": platform.architecture, "rpm": "$basearch"}[family]
    package = {"family": family, "package": "nvidia-container-toolkit", "version": toolkit["version"]}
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
