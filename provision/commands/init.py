"""`provision init`, which writes an env.conf for a new cluster or for the one on this machine."""

import contextlib
import datetime
import os

from provision import features
from provision.catalogue import Release
from provision.cluster.plugins.module_utils.core.change import Problem
from provision.cluster.plugins.module_utils.host import facts
from provision.cluster.plugins.module_utils.kube import cluster, membership
from provision.cluster.plugins.module_utils.kube.kubeconfigs import ADMIN
from provision.cluster.plugins.module_utils.kube.kubectl import Kubectl
from provision.cluster.plugins.module_utils.kubeadm import kubelet
from provision.cluster.plugins.module_utils.linux import network, proxy, systemd
from provision.cluster.plugins.module_utils.runtime import docker
from provision.commands.command import Standalone
from provision.commands.config_docs import render_template
from provision.config import accepts
from provision.features.addons.calico import CALICO_NODE
from provision.findings import UsageError
from provision.model.options import Options
from provision.model.outcome import Outcome
from provision.model.snapshot import Running
from provision.model.vendor import Vendor
from provision.resolve import adoption
from provision.resolve.recommendation import limited_vendors, recommend
from provision.store.workspace import write_private

API_SECONDS = 15


def _own_address() -> str:
    """Return the address of the link with the default route, or else of the first link."""
    state = network.observe({})
    preferred = [route["link"] for route in state["routes"] if route["to"] == "default"]
    links = sorted(state["links"], key=lambda link: link["name"] not in preferred)
    addresses = [address for link in links if link["name"] != "lo" for address in link["addresses"]]
    return addresses[0].split("/")[0] if addresses else ""


def _about_the_release(release: Release, vendors: list[Vendor], today: datetime.date) -> list[str]:
    notes = []
    if release.end_of_life < today:
        reason = "The add-ons of this machine's accelerators support" if vendors else "This provision knows"
        notes.append(f"Kubernetes 1.{release.minor} gets no more security fixes. {reason} nothing newer.")
    for vendor, limit in limited_vendors(release):
        notes.append(
            f"If any server has {vendor.title} {vendor.noun}s, set K8S_VERSION=1.{limit.minor}: "
            "their add-ons support nothing newer."
        )
    return notes


def _for_a_new_cluster() -> tuple[str, list[str]]:
    """Return the text of env.conf, and the notes to print."""
    devices, today = facts.pci_devices(), datetime.date.today()
    vendors = [vendor for vendor in features.VENDORS if vendor.pci.among(devices)]
    release = recommend(vendors, today)
    values = {"HOST_IP": _own_address(), "K8S_VERSION": f"1.{release.minor}"}
    for key in ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"):
        values[key] = os.environ.get(key.lower()) or os.environ.get(key, "")
    notes = ["For several servers, set MASTERS and WORKERS in it.", *_about_the_release(release, vendors, today)]
    return render_template({key: value for key, value in values.items() if value}), [*notes, "Next: provision precheck"]


def _master() -> adoption.MasterView | None:
    """Return what this machine knows of the cluster that it is the master of. Docker and the API may be down."""
    if os.geteuid() != 0 or not (member := membership.observe())["static_pods"]:
        return None
    view: adoption.MasterView = {
        "membership": member,
        "kubelet": kubelet.observe(),
        "environments": {name: systemd.next_start(systemd.unit(name))[1] for name in proxy.DAEMONS},
        "nodes": {},
        "calico": None,
        "insecure": [],
    }
    with contextlib.suppress(Problem):
        if live := docker.observe()["live"]:
            view["insecure"] = live.get("insecure-registries", [])
    with contextlib.suppress(Problem):
        kubectl = Kubectl()
        namespace, name = CALICO_NODE.split("/")
        view["calico"] = kubectl.get(f"/apis/apps/v1/namespaces/{namespace}/daemonsets/{name}", API_SECONDS)
        view["nodes"] = cluster.nodes(kubectl)
    return view


def _for_this_cluster(running: Running, view: adoption.MasterView) -> tuple[str, list[str]]:
    """Return the text of an env.conf that describes the cluster as it is, and the notes to print."""
    values = {key: value for key, value in adoption.settings(running, view).items() if value}
    values.setdefault("HOST_IP", _own_address())
    usable = {key: value for key, value in values.items() if accepts(key, value)}
    notes = [f"It describes the Kubernetes {running.version} cluster on this machine."]
    notes += [
        f"{key} is left out: the value here is not one that env.conf takes." for key in values if key not in usable
    ]
    if not view["nodes"]:
        notes.append("The API server did not answer, so it lacks the workers and Calico's interface.")
    notes += ["To drive all its nodes over SSH, remove the # before MASTERS and WORKERS.", "Next: provision plan"]
    return render_template(usable, adoption.node_lists(values["HOST_IP"], view)), notes


def init(options: Options, outcome: Outcome) -> None:
    view = _master()
    if view and (running := Running.from_static_pods(view["membership"]["static_pods"])):
        text, notes = _for_this_cluster(running, view)
    else:
        text, notes = _for_a_new_cluster()
        if os.geteuid() != 0 and os.path.exists(ADMIN):
            notes.insert(0, "Only root can read the cluster on this machine. To describe it, run init with sudo.")
    try:
        write_private(options.config, text)
    except FileExistsError:
        message = f"{options.config} exists already, and is left as it is."
        raise UsageError.of(message, "Edit it, or name another file with -c.") from None
    outcome.next += [f"Wrote {options.config}. {notes[0]}", *notes[1:]]


INIT = Standalone(init)
