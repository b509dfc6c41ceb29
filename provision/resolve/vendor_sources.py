"""Where the vendors' files, packages and images come from."""

from provision import catalogue
from provision.cluster.plugins.module_utils.change import Data
from provision.config import Config
from provision.resolve import sources
from provision.stack import Stack


def _url(config: Config, host_and_path: str) -> str:
    return f"{config.file_mirror}/{host_and_path}" if config.file_mirror else f"https://{host_and_path}"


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
    urls = [_url(config, place.format(version=version, name=name)) for place in places]
    return {"name": name, "urls": urls, "sha256": pin, "instead": "ASCEND_PACKAGES to its folder"}


def mindcluster_images(config: Config, stack: Stack) -> list[dict[str, str]]:
    table = catalogue.table("mindcluster")
    registry = f"{config.image_registry}/ascendhub" if config.image_registry else table["registry"]
    found = []
    for of_volcano, of_others in stack.release["suffixes"] if stack.components else []:
        images: dict[str, str] = {}
        for component in stack.components:
            tag = f"v{stack.mindcluster}{of_others}"
            if component == "volcano":
                tag = f"v{stack.volcano_version}-v{stack.mindcluster}{of_volcano}"
            images |= {name: f"{registry}/{name}:{tag}" for name in table["components"][component]["images"]}
        found.append(images)
    return found


def volcano_images(config: Config, stack: Stack) -> list[dict[str, str]]:
    """The community's."""
    if stack.volcano != "community" or not stack.volcano_version or "volcano" in stack.foreign:
        return []
    names = catalogue.table("addons")["volcano"]["images"]
    return sources.mirrored(config, {name: f"docker.io/volcanosh/{name}:v{stack.volcano_version}" for name in names})


def gpu_plugin(config: Config) -> Data:
    found: Data = catalogue.table("addons")["hami" if config.gpu_sharing == "hami" else "nvidia_plugin"]
    return found


def gpu_images(config: Config, stack: Stack) -> list[dict[str, str]]:
    wanted = stack.gpus and "gpu_plugin" not in stack.foreign
    return sources.mirrored(config, gpu_plugin(config)["images"]) if wanted else []


def toolkit_sources(config: Config, machine: str) -> list[Data]:
    toolkit = catalogue.table("addons")["toolkit"]
    architecture = catalogue.table("systems")["architectures"].get(machine, {}).get("name", machine)
    mirror = "official" if config.file_mirror else config.mirror
    roots = [_url(config, root) for name, root in toolkit["roots"].items() if mirror in ("auto", name)]
    package = {"package": "nvidia-container-toolkit", "version": toolkit["version"], "suite": "/"}
    return [{"url": f"{root}/stable/deb/{architecture}", "key_url": f"{root}/gpgkey", **package} for root in roots]


def verify_image(config: Config, in_use: list[str]) -> str:
    """From the mirror that the cluster's own images come from."""
    candidates = [
        one["image"] for one in sources.mirrored(config, {"image": catalogue.table("addons")["verify_image"]})
    ]
    china = catalogue.table("mirrors")["cn"]
    through_china = any(image.startswith((china["prefix"], china["kubernetes"])) for image in in_use)
    return config.verify_image or candidates[-1 if through_china else 0]
