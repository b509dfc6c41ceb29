"""Founds a control plane on a backup's authorities and its snapshot of etcd."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import tarfile
from pathlib import Path

from ..core import installers, unfinished
from ..core.change import Change, Data
from ..core.consent import RESTORE
from ..core.system import run, version_of
from ..core.typed import NotRequired
from ..kube import etcd, membership
from ..kubeadm import api_protections, audit, kubeadm, kubeadm_documents
from . import backup, backup_file

ARCHIVE: installers.Download = {"name": backup_file.CONTROL_PLANE}
# kubeadm makes these anew, for this machine's name and address.
_REMADE = re.compile(
    rf"[^/]+\.conf|manifests/({'|'.join(membership.COMPONENTS)})\.yaml"
    r"|pki/(apiserver[^/]*|front-proxy-client|etcd/(server|peer|healthcheck-client))\.(crt|key)"
)

State = membership.State
observe = membership.observe


class Settings(kubeadm_documents.Founder):
    #: kubeadm's stored ClusterConfiguration and KubeletConfiguration, from the backup.
    cluster: Data
    kubelet: Data
    created: str
    #: Someone else built the cluster, and it stays theirs.
    adopted: bool
    etcd_image: str
    #: The archive's `name`, and its `path` on the controller, from which the playbook stages it.
    archive: NotRequired[installers.Download]


def diff(state: object, want: Settings) -> list[Change]:
    shown = "What was created or changed in the cluster since then is lost, and such pods stop."
    return [Change("control plane", f"Rebuild it from the backup of {want['created']}", shown, [RESTORE])]


def place_of(name: str) -> str | None:
    """Return the path at which one of the archive's files is put back, or None if it is not."""
    folder, _slash, rest = name.partition("/")
    wanted = folder == backup.FOLDER and ".." not in rest.split("/") and not _REMADE.fullmatch(rest)
    return f"/etc/kubernetes/{rest}" if wanted else None


def _unpack(path: Path, scratch: Path) -> None:
    """Put the archive's files back, and its snapshot of etcd into `scratch`."""
    with tarfile.open(path) as archive:
        for entry in filter(tarfile.TarInfo.isfile, archive):
            target = str(scratch / entry.name) if entry.name == backup.DATABASE else place_of(entry.name)
            if target:
                os.makedirs(os.path.dirname(target), exist_ok=True)
                installers.extract(archive, entry, Path(target), entry.mode & 0o777)


def restore_command(want: Settings, scratch: Path) -> list[str]:
    """Return the command that makes a data folder of the snapshot: etcd's own tool, in the image that will run it."""
    image, peer = want["etcd_image"], f"https://{want['address']}:2380"
    version = version_of(image.rpartition(":")[2])
    tool = "etcdutl" if version >= (3, 6) else "etcdctl"
    arguments = ["snapshot", "restore", f"/work/{backup.DATABASE}", "--data-dir=/work/data", f"--name={want['name']}"]
    arguments += [f"--initial-cluster={want['name']}={peer}", f"--initial-advertise-peer-urls={peer}"]
    # A master that was left out must not be taken for a member when it comes back.
    arguments.append(f"--initial-cluster-token={secrets.token_hex(8)}")
    if version >= (3, 5, 10):
        # Revisions must not go back, or kubelets and controllers would trust their caches.
        arguments += ["--bump-revision=1000000000", "--mark-compacted"]
    if want["runtime"] == "docker":
        engine = ["docker", "run", "--rm", "--network=none", f"--volume={scratch}:/work", f"--entrypoint={tool}"]
        return [*engine, image, *arguments]
    mount = f"--mount=type=bind,src={scratch},dst=/work,options=rbind:rw"
    return ["ctr", "--namespace=k8s.io", "run", "--rm", mount, image, f"restore-{scratch.name}x", tool, *arguments]


def _documents(want: Settings, patches: str) -> list[Data]:
    """Write kubeadm's documents for this machine, with the cluster's own settings as kubeadm had stored them."""
    node, new_cluster, _kubelet = kubeadm_documents.for_init(want, resuming=True, patches=patches)
    cluster = {**want["cluster"], **{key: new_cluster[key] for key in ("kubernetesVersion", "controlPlaneEndpoint")}}
    return [{**node, "apiVersion": cluster["apiVersion"]}, cluster, want["kubelet"]]


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    kubeadm.begin("restore")
    folder = Path(want["cluster"].get("etcd", {}).get("local", {}).get("dataDir") or etcd.FOLDER)
    if (folder / "member").exists():
        raise kubeadm.leftover(f"an etcd's data in {folder}")
    with installers.staged(ARCHIVE) as (path, scratch), kubeadm_documents.patches_folder(want) as patches:
        documents = _documents(want, patches)
        _unpack(path, scratch)
        # The backup's master may not have had its turn yet when the cluster got its audit log.
        if audit.names_our_policy(api_protections.in_config(want["cluster"])):
            audit.write_policy(want["texts"])
        run(*restore_command(want, scratch), timeout=1800)
        for phase in ("certs", "kubeconfig"):
            kubeadm.run(f"init phase {phase} all", documents)
        kubeadm.keep_credentials()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        shutil.move(str(scratch / "data/member"), folder / "member")
        unfinished.flush(str(folder))
        kubeadm.run("init", documents, "--skip-token-print", "--skip-phases=addon")
    kubeadm.end()
    if want["adopted"]:
        kubeadm.disown()
