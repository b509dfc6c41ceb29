"""kubeadm's part in taking one node to another version. kubelet's package follows in its own role."""

from __future__ import annotations

import json
import re
from functools import partial

from ..core import files, unfinished
from ..core.change import Change, Data
from ..core.consent import UPGRADE
from ..kube import membership
from ..kube.kubeconfigs import API_MANIFEST
from ..kube.kubectl import Kubectl
from ..kubeadm import api_flags, api_protections, api_restart, audit, encryption, kubeadm, kubeadm_config, packages
from ..linux import package_manager
from . import etcd_pin

NOTE = "upgrade"
#: Only those that the API server serves have items.
_POLICIES = [
    f"/apis/admissionregistration.k8s.io/{version}/mutatingadmission{kind}"
    for version in ("v1beta1", "v1")
    for kind in ("policies", "policybindings")
]


def observe() -> Data:
    return {"membership": membership.observe(), "packages": packages.observe(), "upgrade": files.load_record(NOTE)}


def versions(static_pods: Data) -> set[str]:
    images = " ".join(pod["image"] for name, pod in static_pods.items() if name != "etcd")
    return set(re.findall(r":v(\d+\.\d+\.\d+)", images))


def is_behind(state: Data, version: str) -> bool:
    """A worker shows nothing of kubeadm's work, so there only the note tells that kubelet's package is all it lacks."""
    note, old_kubelet = state["upgrade"], "kubelet" in packages.lacking(state["packages"], version)
    old_pods = versions(state["membership"]["static_pods"]) - {version}
    return bool(
        state["membership"]["joined"] and ("to" in note or old_pods or (old_kubelet and note.get("done") != version))
    )


def diff(state: Data, want: Data) -> list[Change]:
    if not is_behind(state, want["version"]):
        return []
    what = "the control plane, whose pods restart," if state["membership"]["static_pods"] else "kubelet's settings"
    return [Change("kubeadm", f"Upgrade {what} to {want['version']}", consent=[UPGRADE], stops_pods=True)]


def _leads(state: Data, version: str) -> bool:
    """The first master upgrades the cluster's own objects too. One that began that must also finish it."""
    if not state["membership"]["static_pods"]:
        return False
    kubectl = Kubectl()
    kubectl.await_api()
    stored = kubeadm_config.read(kubectl).get("kubernetesVersion")
    return bool(state["upgrade"].get("leads")) or stored != f"v{version}"


def _store_policies_anew(kubectl: Kubectl) -> None:
    """Have the API server write the mutating policies again, unchanged, in the version that it now stores.

    1.34 stores them as v1alpha1, and a release that has dropped that version cannot read them.
    """
    for path in _POLICIES:
        for name in [item["metadata"]["name"] for item in kubectl.items(path)]:
            policy = json.dumps(kubectl.get(f"{path}/{name}"))
            kubectl.run("replace", f"--raw={path}/{name}", "--filename=-", stdin=policy)


def _prepare_the_cluster(want: Data) -> None:
    """kubeadm makes each API server from the stored settings, so those get the new release's flags first."""
    kubectl = Kubectl()
    _store_policies_anew(kubectl)
    # An adopted cluster has no features of ours, and its flags are the operator's.
    if want.get("api_features") is not None:
        kubeadm_config.edit(kubectl, lambda config: api_flags.config_for(config, want["api_features"], want["version"]))


def _keep_protections(kubectl: Kubectl) -> None:
    """Make sure that the API server which kubeadm is about to make can start, and can read the Secrets."""
    own = api_restart.in_manifest(files.read(API_MANIFEST))[1]
    if own.get(encryption.FLAG) == encryption.CONFIG:
        kubeadm_config.edit(kubectl, partial(api_protections.config_with, audits=False, encrypts=True))
    if api_protections.in_config(kubeadm_config.read(kubectl)).get("audit-policy-file") == audit.POLICY:
        audit.write_policy()


def apply(state: Data, want: Data, changes: list[Change]) -> None:
    version, leads = want["version"], _leads(state, want["version"])
    if "kubeadm" in packages.lacking(state["packages"], version):
        packages.SOURCE.apply(state["packages"], want)
        package_manager.install({"kubeadm": version}, want)
        package_manager.hold(["kubeadm"])
    unfinished.begin(NOTE, to=version, leads=leads)
    if state["membership"]["static_pods"]:
        _keep_protections(Kubectl())
    if leads:
        _prepare_the_cluster(want)
        etcd_pin.settle(Kubectl(), want["etcd_pin"])
    # kubeadm's trial Job needs a Node that takes pods, and this one may be the only one.
    ignored = ["all"] if "all" in want["ignore_preflight"] else [*want["ignore_preflight"], "CreateJob"]
    with kubeadm.patches_folder(want) as folder:
        options = [f"--patches={folder}", f"--ignore-preflight-errors={','.join(ignored)}"]
        if leads:
            kubeadm.call("upgrade apply", f"v{version}", "--force" if "to" in state["upgrade"] else "--yes", *options)
        else:
            kubeadm.call("upgrade node", *options)
    unfinished.flush("/etc/kubernetes", "/var/lib/kubelet")
    files.save_record(NOTE, {"done": version})
