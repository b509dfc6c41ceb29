"""Does kubeadm's part in taking one node to another version. kubelet's package follows in its own role."""

from __future__ import annotations

import json
import re
from typing import Mapping

from ..core import files, unfinished
from ..core.change import Change
from ..core.consent import UPGRADE
from ..core.typed import NotRequired, TypedDict
from ..kube import membership, static_pods
from ..kube.kubeconfigs import API_MANIFEST
from ..kube.kubectl import Kubectl
from ..kubeadm import (
    api_flags,
    api_protections,
    api_restart,
    audit,
    encryption,
    kubeadm,
    kubeadm_config,
    kubeadm_documents,
    packages,
)
from ..linux import package_manager
from . import etcd_pin, notes

NOTE = notes.UPGRADE
#: The API's paths to the mutating policies. A version that the server does not serve lists none.
_POLICIES = [
    f"/apis/admissionregistration.k8s.io/{version}/mutatingadmission{kind}"
    for version in ("v1beta1", "v1")
    for kind in ("policies", "policybindings")
]


class State(TypedDict):
    membership: membership.State
    packages: packages.State
    upgrade: notes.Upgrade


class Target(TypedDict):
    """Names the one setting that a plan needs."""

    version: str


class Settings(kubeadm.Member, package_manager.InstallSettings):
    etcd_pin: etcd_pin.Pin
    #: An adopted cluster has none.
    api_features: NotRequired[list[str]]


def observe() -> State:
    return {"membership": membership.observe(), "packages": packages.observe(), "upgrade": notes.upgrade()}


def versions(pods: Mapping[str, static_pods.StaticPod]) -> set[str]:
    """Return the versions of Kubernetes that a master's static pods run."""
    images = " ".join(pod["image"] for name, pod in pods.items() if name != "etcd")
    return set(re.findall(r":v(\d+\.\d+\.\d+)", images))


def is_behind(state: State, version: str) -> bool:
    """Tell whether kubeadm has yet to upgrade this member."""
    if not state["membership"]["joined"]:
        return False
    was_cut_short = "to" in state["upgrade"]
    has_old_pods = any(running != version for running in versions(state["membership"]["static_pods"]))
    has_old_kubelet = "kubelet" in packages.lacking(state["packages"], version)
    # A worker shows nothing of kubeadm's work, so there only the note tells that kubelet's package is all it lacks.
    is_done = state["upgrade"].get("done") == version
    return was_cut_short or has_old_pods or (has_old_kubelet and not is_done)


def diff(state: State, want: Target) -> list[Change]:
    if not is_behind(state, want["version"]):
        return []
    what = "the control plane, whose pods restart," if state["membership"]["static_pods"] else "kubelet's settings"
    return [Change("kubeadm", f"Upgrade {what} to {want['version']}", consent=[UPGRADE], stops_pods=True)]


def _leads(state: State, version: str) -> bool:
    """Tell whether this is the first master, which upgrades the cluster's own objects too.

    One that began that must also finish it.
    """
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


def _prepare_the_cluster(want: Settings) -> None:
    """Give the stored settings the new release's flags first, since kubeadm makes each API server from them."""
    kubectl = Kubectl()
    _store_policies_anew(kubectl)
    # An adopted cluster has no features of ours, and its flags are the operator's.
    if want.get("api_features") is not None:
        kubeadm_config.edit(kubectl, lambda config: api_flags.config_for(config, want["api_features"], want["version"]))


def _keep_protections(kubectl: Kubectl, want: Settings) -> None:
    """Make sure that the API server which kubeadm is about to make can start, and can read the Secrets."""
    running = api_restart.in_manifest(files.read(API_MANIFEST)).protections
    if running.get(encryption.FLAG) == encryption.CONFIG:
        kubeadm_config.edit(kubectl, api_protections.config_with_encryption)
    if audit.names_our_policy(api_protections.in_config(kubeadm_config.read(kubectl))):
        audit.write_policy(want["texts"])


def _run_kubeadm(state: State, want: Settings, leads: bool) -> None:
    # kubeadm's trial Job needs a Node that takes pods, and this one may be the only one.
    ignored = ["all"] if "all" in want["ignore_preflight"] else [*want["ignore_preflight"], "CreateJob"]
    with kubeadm_documents.patches_folder(want) as folder:
        options = [f"--patches={folder}", f"--ignore-preflight-errors={','.join(ignored)}"]
        if leads:
            was_cut_short = "to" in state["upgrade"]
            kubeadm.call("upgrade apply", f"v{want['version']}", "--force" if was_cut_short else "--yes", *options)
        else:
            kubeadm.call("upgrade node", *options)


def apply(state: State, want: Settings, changes: list[Change]) -> None:
    version = want["version"]
    leads = _leads(state, version)
    if "kubeadm" in packages.lacking(state["packages"], version):
        packages.SOURCE.apply(state["packages"], want)
        package_manager.install({"kubeadm": version}, want)
        package_manager.hold(["kubeadm"])
    unfinished.begin(NOTE, to=version, leads=leads)
    if state["membership"]["static_pods"]:
        _keep_protections(Kubectl(), want)
    if leads:
        _prepare_the_cluster(want)
        etcd_pin.settle(Kubectl(), want["etcd_pin"])
    _run_kubeadm(state, want, leads)
    unfinished.flush("/etc/kubernetes", "/var/lib/kubelet")
    files.save_record(NOTE, {"done": version})
