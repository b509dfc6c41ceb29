"""Parses containerd's files, and tells where each version of config.toml keeps the CRI plugin's settings."""

import dataclasses
import functools
import pickle

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ...module_utils.core import owned
from ...module_utils.core.change import Data, Problem
from ...module_utils.runtime.containerd_types import State

RUNC = "io.containerd.runc.v2"
DEFAULT_ROOT = "/var/lib/containerd"
PULL_TIMEOUT_KEY = "image_pull_progress_timeout"
#: The CRI plugin's name in a file of version 1, its name in version 2, and the names of its parts from version 3.
CRI_NAMES = ("cri", "io.containerd.grpc.v1.cri", "io.containerd.cri.v1.runtime", "io.containerd.cri.v1.images")


def invalid(path: str, cause: object) -> Problem:
    fix = f"Correct {path} by hand. provision never replaces a file that it cannot read."
    return Problem("containerd-config-invalid", f"{path} is not valid: {cause}.", fix=fix)


def parse(path: str, text: str | None) -> tomlkit.TOMLDocument:
    for number, line in enumerate((text or "").splitlines(), start=1):
        # A byte that is not UTF-8 reaches the controller as this character.
        if "\ufffd" in line:
            raise invalid(path, f"line {number} is not UTF-8")
    try:
        return tomlkit.parse(text or "")
    except TOMLKitError as error:
        raise invalid(path, error) from error


@functools.lru_cache(maxsize=256)
def _pickled_keys(path: str, text: str | None) -> bytes:
    return pickle.dumps(parse(path, text).unwrap())


def keys_of(path: str, text: str | None) -> Data:
    """Return a file's keys as plain data, which the caller may change. A text that many nodes have is parsed once."""
    keys: Data = pickle.loads(_pickled_keys(path, text))
    return keys


@dataclasses.dataclass(frozen=True)
class Layout:
    """Where one version of the file keeps the CRI plugin's settings."""

    version: int
    #: Each of these, and each property, is the list of keys that leads to a table or a value.
    runtime: list[str]
    images: list[str]
    pause: list[str]

    @classmethod
    def of(cls, config: Data) -> "Layout":
        """Tell a file's layout. One that states no version counts as version 2, unless a plugin has a short name."""
        names = [*config.get("plugins", {}), *(name for name in config.get("disabled_plugins", []) if name != "cri")]
        version = config.get("version", 1 if any("." not in name for name in names) else 2)
        if version >= 3:
            images = ["plugins", "io.containerd.cri.v1.images"]
            runtime = ["plugins", "io.containerd.cri.v1.runtime"]
            return cls(version, runtime, images, pause=[*images, "pinned_images", "sandbox"])
        plugin = ["plugins", CRI_NAMES[version - 1]]
        return cls(version, runtime=plugin, images=plugin, pause=[*plugin, "sandbox_image"])

    @property
    def runtimes(self) -> list[str]:
        return [*self.runtime, "containerd", "runtimes"]

    @property
    def default_name(self) -> list[str]:
        return [*self.runtime, "containerd", "default_runtime_name"]

    @property
    def old_default(self) -> list[str]:
        """On containerd 1.x this table is the default runtime, whatever the name says, once it has a type."""
        return [*self.runtime, "containerd", "default_runtime"]

    @property
    def registry(self) -> list[str]:
        return [*self.images, "registry"]

    @property
    def pull_timeout(self) -> list[str]:
        return [*self.images, PULL_TIMEOUT_KEY]

    @property
    def snapshotter(self) -> list[str]:
        return [*self.images, "snapshotter"] if self.version >= 3 else [*self.runtime, "containerd", "snapshotter"]


@dataclasses.dataclass(frozen=True)
class File:
    """config.toml, or a file that it imports."""

    path: str
    #: As it is on the node, where its lines are counted.
    text: str | None
    config: Data

    @classmethod
    def read(cls, path: str, text: str | None) -> "File":
        return cls(path, text, keys_of(path, text))

    @property
    def layout(self) -> Layout:
        return Layout.of(self.config)

    def table(self, path: list[str]) -> Data:
        table: Data = owned.lookup(self.config, path, {})
        return table

    def string(self, path: list[str]) -> str:
        return str(owned.lookup(self.config, path, ""))


def imported(state: State) -> list[File]:
    return [File.read(file["path"], file["text"]) for file in state["imports"]]


def recorded(state: State, path: str) -> list[owned.Entry]:
    """Return the settings that we have made in one file."""
    return state["record"].get("owned", {}).get(path, [])
