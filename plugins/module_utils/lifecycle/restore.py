"""Founds a control plane on a backup's authorities and its snapshot of etcd."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import tarfile
from pathlib import Path

from ..core import files, installers, unfinished
from ..core.change import Change, Data
from ..core.consent import RESTORE
from ..core.system import run, version_of
from ..kube import etcd, membership
from ..kubeadm import api_protections, audit, kubeadm
from . import backup, backup_file

ARCHIVE = {"name": backup_file.CONTROL_PLANE}
# kubeadm makes these anew, for this machine's name and address.
_REMADE = re.compile(
    rf"[^/]+\.conf|manifests/({'|'.join(membership.COMPONENTS)})\.yaml"
    r"|pki/(apiserver[^/]*|front-proxy-client|etcd/(server|peer|healthcheck-client))\.(crt|key)"
)
observe = membership.observe


def diff(state: Data, want: Data) -> list[Change]:
    shown = "What was created or changed in the cluster since then is lost, and such pods stop."
    return [Change("control plane", f"Rebuild it from the backup of {want['created']}", shown, [RESTORE])]


def place_of(name: str) -> str | None:
    """Where one of the archive's files is put back."""
    folder, _, rest = name.partition("/")
    wanted = folder == backup.FOLDER and ".." not in rest.split("/") and not _REMADE.fullmatch(rest)
    return f"/etc/kubernetes/{rest}" if wanted else None


def _unpack(path: Path, scratch: Path) -> None:
    with tarfile.open(path) as archive:
        for entry in filter(tarfile.TarInfo.isfile, archive):
            target = str(scratch / entry.name) if entry.name == backup.DATABASE else place_of(entry.name)
            if target:
                os.makedirs(os.path.dirname(target), exist_ok=True)
                installers.extract(archive, entry, Path(target), entry.mode & 0o777)


def restore_command(want: Data, scratch: Path) -> list[str]:
    """etcd's own tool, from the image that will run the result."""
    image, peer = want["etcd_image"], f"https://{want['address']}:2380"
    version = version_of(image.rpartition(":")[2])
    tool = "etcdutl" if version >= (3, 6) else "etcdctl"
    arguments = ["snapshot", "restore", f"/work/{backup.DATABASE}", "--data-dir=/work/data", f"--name={want['name']}"]
    arguments += [f"--initial-cluster={want['name']}={peer}", f"--initial-advertise-peer-urls={peer}"]
    # A master that was left out must not be taken for a member when it comes back.
    arguments.append(f"--initial-cluster-token={secrets.token_hex(8)}")
    # Revisions must not go back, or kubelets and controllers would trust their caches.
    arguments += ["--bump-revision=1000000000", "--mark-compacted"] if version >= (3, 5, 10) else []
    if want["runtime"] == "docker":
        engine = ["docker", "run", "--rm", "--network=none", f"--volume={scratch}:/work", f"--entrypoint={tool}"]
        return [*engine, image, *arguments]
    mount = f"--mount=type=bind,src={scratch},dst=/work,options=rbind:rw"
    return ["ctr", "--namespace=k8s.io", "run", "--rm", mount, image, f"restore-{scratch.name}x", tool, *arguments]


def documents(want: Data, patches: str) -> list[Data]:
    """The cluster's own settings, as kubeadm had stored them."""
    own, ours = kubeadm.init_documents(want, resuming=True, patches=patches)[:2]
    cluster = {**want["cluster"], **{key: ours[key] for key in ("kubernetesVersion", "controlPlaneEndpoint")}}
    return [{**own, "apiVersion": cluster["apiVersion"]}, cluster, want["kubelet"]]


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    kubeadm.begin("restore")
    folder = Path(want["cluster"].get("etcd", {}).get("local", {}).get("dataDir") or etcd.FOLDER)
    if (folder / "member").exists():
        raise kubeadm.leftover(f"an etcd's data in {folder}")
    with installers.staged(ARCHIVE) as (path, scratch), kubeadm.patches_folder(want) as patches:
        _unpack(path, scratch)
        # The backup's master may not have had its turn yet when the cluster got its audit log.
        if api_protections.in_config(want["cluster"]).get("audit-policy-file") == audit.POLICY:
            audit.write_policy()
        run(*restore_command(want, scratch), timeout=1800)
        for phase in ("certs", "kubeconfig"):
            kubeadm.run(f"init phase {phase} all", documents(want, patches))
        kubeadm.keep_credentials()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        shutil.move(str(scratch / "data/member"), folder / "member")
        unfinished.flush(str(folder))
        kubeadm.run("init", documents(want, patches), "--skip-token-print", "--skip-phases=addon")
    kubeadm.end()
    if want["adopted"]:
        (files.STATE / f"{kubeadm.NOTE}.json").unlink()
