"""Checks that a backup's backup.json holds what a restore goes by."""

import ipaddress
from pathlib import Path
from typing import Annotated, Literal, cast

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from typing_extensions import NotRequired, TypedDict

from provision.cluster.plugins.module_utils.core.change import Data
from provision.cluster.plugins.module_utils.lifecycle.backup_file import CONTENTS
from provision.cluster.plugins.plugin_utils.reading import user_yaml
from provision.cluster.plugins.plugin_utils.reading.user_files import MEGABYTE, BadFile

_RULES = user_yaml.Rules(MEGABYTE, 10_000)
_Word = Annotated[str, Field(pattern=r"^[!-~]{0,300}$")]


class StoredRunning(TypedDict):
    """The settings of the cluster. The backups of earlier releases lack the last two."""

    version: str
    pod_cidr: str
    service_cidr: str
    image_repository: str
    endpoint: NotRequired[str]
    etcd: NotRequired[str]


class Contents(TypedDict):
    """backup.json, once it has been checked."""

    format: int
    created: str
    #: The fingerprint of the cluster's CA.
    authority: str
    adopted: bool
    running: StoredRunning
    #: kubeadm's ClusterConfiguration and KubeletConfiguration, parsed.
    cluster: Data
    kubelet: Data
    #: The checksum of each other member of the zip.
    sha256: dict[str, str]


def _range(text: str) -> str:
    """Check a range of addresses. It may be empty, since a cluster can be founded with no pod range."""
    if text:
        ipaddress.ip_network(text, strict=False)
    return text


def _one_document(text: object) -> object:
    """Parse the text of a ConfigMap, which must be one YAML document."""
    if not isinstance(text, str):
        raise ValueError("it is not text")
    try:
        documents = user_yaml.read(Path(CONTENTS), _RULES, content=text.encode()).documents()
    except BadFile as error:
        raise ValueError(str(error)) from None
    if len(documents) != 1:
        raise ValueError("it is not one YAML document")
    return documents[0].value


class _Open(BaseModel):
    """One of kubeadm's objects. Only the fields that provision reads are checked, and the others stay."""

    model_config = ConfigDict(strict=True, extra="allow")


class _LocalEtcd(_Open):
    dataDir: str = Field(default="", pattern=r"^(/[^\x00]*)?$")


class _Etcd(_Open):
    local: _LocalEtcd = _LocalEtcd()


class _Cluster(_Open):
    apiVersion: str = Field(pattern=r"^kubeadm\.k8s\.io/")
    kind: Literal["ClusterConfiguration"]
    etcd: _Etcd = _Etcd()


class _Kubelet(_Open):
    apiVersion: str
    kind: Literal["KubeletConfiguration"]


class _Running(BaseModel):
    model_config = ConfigDict(strict=True)

    version: str = Field(pattern=r"^1\.[0-9]{1,3}\.[0-9]{1,3}$")
    pod_cidr: Annotated[_Word, AfterValidator(_range)]
    service_cidr: Annotated[_Word, AfterValidator(_range)]
    image_repository: str = Field(pattern=r"^[!-~]{1,300}$")
    endpoint: str = Field(default="", pattern=r"^([!-~]{1,300}:[0-9]{1,5})?$")
    etcd: _Word = ""


class _Facts(BaseModel):
    model_config = ConfigDict(strict=True)

    format: Literal[1]
    created: str = Field(pattern=r"^[ -~]{1,100}$")
    authority: str = Field(pattern=r"^[0-9a-f]{16}$")
    adopted: bool
    running: _Running
    cluster: Annotated[_Cluster, BeforeValidator(_one_document)]
    kubelet: Annotated[_Kubelet, BeforeValidator(_one_document)]
    sha256: dict[str, str]


def read(document: object) -> Contents:
    """Check the parsed backup.json, and parse the two ConfigMaps in it. Raise pydantic's ValidationError."""
    return cast(Contents, _Facts.model_validate(document).model_dump(exclude_unset=True))
