"""The shape of each YAML file of the catalogue."""

from typing import Literal

from typing_extensions import NotRequired, TypedDict


class ServerRule(TypedDict):
    type: str
    main_boards: NotRequired[list[int]]
    boards: NotRequired[list[int]]
    subsystems: NotRequired[list[str]]
    machine: NotRequired[str]
    count: NotRequired[int]


class Chip(TypedDict):
    device: str
    label: str
    resource: str
    plugin: str
    inference: NotRequired[list[str]]
    servers: NotRequired[list[ServerRule]]


class GpuPlugin(TypedDict):
    manifest: NotRequired[str]
    chart: NotRequired[str]
    sha256: str
    images: dict[str, str]
    driver: int


class OwnImage(TypedDict):
    suffix: str
    dockerfile: str


class MindClusterRelease(TypedDict):
    kubernetes: int
    volcano: dict[str, int]
    drivers: list[str]
    chip_drivers: NotRequired[dict[str, list[str]]]
    suffixes: dict[str, str]
    own_images: NotRequired[dict[str, OwnImage]]
    sum_files: NotRequired[bool]
    one_plugin: bool
    root_logs: NotRequired[list[str]]
    pinned_download: NotRequired[str]
    sha256: NotRequired[dict[str, dict[str, str]]]


class Component(TypedDict):
    runs_on: Literal["master", "npu"]
    images: dict[str, str]
    logs: dict[str, int]
    workload: NotRequired[str]
    cpus: float
    gib: float
