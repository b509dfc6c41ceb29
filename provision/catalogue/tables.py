"""The shape of each YAML file of the catalogue. The comments in those files say what the keys mean.

Nothing checks a file against its type when a command runs, which would slow every command. A unit test does.
"""

import datetime
from typing import Literal

# pydantic, which that test uses, reads typing's own TypedDict only from Python 3.12.
from typing_extensions import NotRequired, TypedDict

#: An address for each region that MIRROR can name.
ByRegion = dict[str, str]


# accelerators.yml


class PciIds(TypedDict):
    vendor: str
    classes: list[str]
    devices: str
    switch_class: NotRequired[str]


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


class ServerType(TypedDict):
    chip: str
    policy: str
    needs_addresses: NotRequired[bool]
    sp_block: NotRequired[bool]


class Accelerators(TypedDict):
    vendors: dict[str, PciIds]
    chips: dict[str, Chip]
    server_types: dict[str, ServerType]


# addons.yml


class Toolkit(TypedDict):
    version: str
    roots: ByRegion


class GpuPlugin(TypedDict):
    manifest: NotRequired[str]
    chart: NotRequired[str]
    sha256: str
    images: dict[str, str]
    driver: int


class OneManifest(TypedDict):
    manifest: str
    sha256: str
    images: dict[str, str]


class VolcanoRelease(TypedDict):
    #: The oldest and the newest minor of Kubernetes.
    minors: list[int]
    sha256: str


class Volcano(TypedDict):
    manifest: str
    images: list[str]
    releases: dict[str, VolcanoRelease]


class MetricsServerRelease(TypedDict):
    since: int
    #: Each file's checksum, by its name.
    manifests: dict[str, str]


class MetricsServer(TypedDict):
    folder: str
    image: str
    releases: dict[str, MetricsServerRelease]


class Addons(TypedDict):
    toolkit: Toolkit
    nvidia_plugin: GpuPlugin
    hami: GpuPlugin
    dcgm_exporter: OneManifest
    rdma_plugin: OneManifest
    volcano: Volcano
    metrics_server: MetricsServer
    verify_image: str


# calico.yml


class MtuRule(TypedDict):
    links: str
    only_up: bool


class CalicoRelease(TypedDict):
    registry: str
    sha256: str
    typha_sha256: str


class Calico(TypedDict):
    manifest: str
    typha_manifest: str
    images: list[str]
    mtu_rules: dict[str, MtuRule]
    x86_64_v2_from: str
    mtu_fallback: int
    tunnel_overhead: int
    releases: dict[str, CalicoRelease]
    rivals: list[str]


# folders.yml

_NeededBy = TypedDict("_NeededBy", {"for": NotRequired[str]})


class Folder(_NeededBy):
    use: str
    runs: NotRequired[bool]
    mib: NotRequired[int]
    shared: NotRequired[bool]
    kernel: NotRequired[bool]


class Folders(TypedDict):
    folders: dict[str, Folder]
    files: dict[str, str]
    replaced: list[str]
    no_overlay: str


# host.yml

_Minors = TypedDict("_Minors", {"from": NotRequired[int], "before": NotRequired[int]})


class Assumption(_Minors):
    """Kernel options, cgroup controllers, kernel modules or programs that a host must have."""

    names: list[str]
    cgroup: NotRequired[int]
    #: Modules have this one.
    user: NotRequired[str]
    #: Programs have these two.
    package: NotRequired[str]
    check: NotRequired[str]


#: The keys of host.yml that hold a list of assumptions.
AssumptionKind = Literal["kernel_options", "controllers", "modules", "programs"]


class Port(_NeededBy):
    user: str
    local: NotRequired[bool]
    optional: NotRequired[bool]


class Host(TypedDict):
    kernel_options: list[Assumption]
    controllers: list[Assumption]
    modules: list[Assumption]
    programs: list[Assumption]
    ports: dict[int, Port]


# kubelet.yml


class KubeletNames(TypedDict):
    """The flags or the feature gates of kubelet, by the minor that added or removed them."""

    complete: list[int]
    added: dict[int, list[str]]
    removed: dict[int, list[str]]


class KubeletGates(KubeletNames):
    #: By minor, and then by "true" or "false".
    locked: dict[int, dict[str, list[str]]]


class FlagValue(TypedDict):
    wants: str
    flags: list[str]
    pattern: NotRequired[str]
    entry: NotRequired[str]
    switch: NotRequired[bool]


class Kubelet(TypedDict):
    flags: KubeletNames
    gates: KubeletGates
    values: list[FlagValue]


# kubernetes.yml


class Minor(TypedDict):
    newest: int
    end_of_life: datetime.date
    calico: str
    pause: str
    coredns: dict[int, str]
    etcd: dict[int, str]
    kernel: NotRequired[str]
    cgroup_v2: NotRequired[bool]
    containerd_2: NotRequired[bool]


class LaterMinor(TypedDict):
    """A minor that is released and not yet supported. `make catalogue` fills in what upstream tells."""

    newest: int
    end_of_life: NotRequired[datetime.date]
    pause: NotRequired[str]
    coredns: NotRequired[dict[int, str]]
    etcd: NotRequired[dict[int, str]]


class Kubernetes(TypedDict):
    local_default: str
    recommended: str
    sound_etcd: str
    minors: dict[str, Minor]
    later: dict[str, LaterMinor]


# load.yml


class RatedSpeeds(TypedDict):
    tflops: int
    bus_of_8: NotRequired[int]


class Load(TypedDict):
    gpu_image: str
    gpus: dict[str, RatedSpeeds]


# mindcluster.yml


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


class MindCluster(TypedDict):
    download: str
    registry: str
    releases: dict[str, MindClusterRelease]
    components: dict[str, Component]


# mirrors.yml


class ImageMirror(TypedDict):
    region: str
    root: str
    layouts: dict[str, str]
    tag_suffixes: NotRequired[dict[str, str]]


class PackageMirror(TypedDict):
    region: str
    #: The oldest and the newest minor of Kubernetes.
    minors: list[int]
    url: str
    suite: NotRequired[str]
    key: NotRequired[str]


class Mirrors(TypedDict):
    layouts: dict[str, str]
    images: list[ImageMirror]
    site: dict[str, str]
    files: ByRegion
    #: These two are by family.
    packages: dict[str, list[PackageMirror]]
    keys: dict[str, str]
    docker: ByRegion


# npu_policies.yml


class ReplicaPolicy(TypedDict):
    chips: int
    policy: str


class FallbackPolicy(TypedDict):
    most_chips: int
    refused_counts: list[int]


class NpuPolicies(TypedDict):
    for_replicas: dict[str, ReplicaPolicy]
    fallback: FallbackPolicy


# programs.yml, which maps a name to a Program.


class Program(TypedDict):
    url: str
    #: By architecture.
    sha256: dict[str, str]
    version: NotRequired[str]


# removed_apis.yml


class RemovedApi(TypedDict):
    minor: int
    version: str
    kinds: list[str]
    instead: str


class RemovedApis(TypedDict):
    removed: list[RemovedApi]


# storage.yml, which maps a value of STORAGE to a Provisioner.

_StorageClass = TypedDict("_StorageClass", {"class": str})


class Provisioner(_StorageClass):
    provisioner: str
    word: str
    signs: list[str]
    workloads: list[str]
    folder: str
    #: The SHA-256 of each file in `folder`.
    manifests: dict[str, str]
    master_images: dict[str, str]
    node_images: dict[str, str]


# systems.yml


class ArchitectureRoots(TypedDict):
    roots: ByRegion


class _SystemTraits(TypedDict):
    family: str
    roots: ByRegion
    arm64: NotRequired[ArchitectureRoots]
    relatives: NotRequired[list[str]]
    rebuilds: NotRequired[list[str]]
    refuses_older: NotRequired[bool]


class _VersionTraits(TypedDict):
    release: str
    python: str
    el: NotRequired[int]
    codename: NotRequired[str]


class _Overridable(TypedDict, total=False):
    """The keys that a system may set for all its versions, and a version for itself."""

    packages: dict[str, list[str]]
    from_docker: list[str]
    repositories: list[str]
    key: str


class SystemVersion(_VersionTraits, _Overridable):
    pass


class ListedSystem(_SystemTraits, _Overridable):
    versions: dict[str, SystemVersion]


class SystemEntry(_SystemTraits, _VersionTraits):
    """All that is known of one version of a system: the version's keys laid over the system's."""

    packages: dict[str, list[str]]
    from_docker: NotRequired[list[str]]
    repositories: list[str]
    key: str
    versions: dict[str, SystemVersion]


class Architecture(TypedDict):
    name: str
    host_arch: str


class Systems(TypedDict):
    systems: dict[str, ListedSystem]
    #: Each is a field of /etc/os-release, a pattern, and RHEL's release.
    rhel_signs: list[list[str]]
    architectures: dict[str, Architecture]
