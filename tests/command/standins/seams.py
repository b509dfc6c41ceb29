"""The list of the product's functions that a stand-in replaces. All other code of a command is the real code."""

import contextlib
import functools
import importlib
import pkgutil
import ssl
import sys
import types

import pytest

from provision.cluster.plugins import module_utils
from provision.cluster.plugins.module_utils.core import change, files, step_lock, system
from provision.cluster.plugins.module_utils.host import (
    facts,
    host_basics,
    host_limits,
    later,
    pci,
    rdma_ports,
    time_sync,
)
from provision.cluster.plugins.module_utils.inspection import look, probes, rehearsal, snapshot
from provision.cluster.plugins.module_utils.kube import etcd as real_etcd
from provision.cluster.plugins.module_utils.kube import kubeconfigs
from provision.cluster.plugins.module_utils.kubeadm import api_address, api_restart, kubelet_watch
from provision.cluster.plugins.module_utils.lifecycle import pod_network
from provision.cluster.plugins.module_utils.linux import (
    accounts,
    apt,
    folders,
    kernel,
    network,
    package_manager,
    survivors,
)
from provision.cluster.plugins.module_utils.net import signing_keys
from provision.cluster.plugins.module_utils.runtime import cri, images, runtime_limits
from provision.cluster.plugins.module_utils.vendors.nvidia import nvidia_packages
from provision.cluster.plugins.plugin_utils.addons import helm
from provision.cluster.plugins.plugin_utils.artifacts import downloads as real_downloads
from provision.engine import session
from provision.transport import discovery
from tests.command.standins import (
    api_paths,
    clock,
    containerd,
    crictl,
    docker,
    downloads,
    etcd,
    guard,
    kubeadm,
    kubectl,
    observers,
    packages,
    rdma,
    runner,
    waiting,
)
from tests.command.standins.api import Refusal

#: Importing these registers their programs.
PROGRAMS = (crictl, docker, kubeadm, kubectl)
for _module in pkgutil.walk_packages(module_utils.__path__, f"{module_utils.__name__}."):
    importlib.import_module(_module.name)


def _nothing(*arguments, **named):
    """For work that leaves no trace which the product could see."""


def _replace_file(path, text, mode):
    if text is None:
        guard.current().disk.remove(path)
    else:
        guard.current().disk.write(path, text, mode)


def _account(name, number):
    accounts = guard.current().accounts
    return {"uid": accounts.get(name), "number_of": next((one for one in accounts if accounts[one] == number), None)}


def _running_api_servers():
    node = guard.current()
    node.world.settle()
    running = [node.disk.read(kubeconfigs.API_MANIFEST)] if node.runs_pod("kube-apiserver") else []
    return list(map(api_restart.in_manifest, running))


def _join_lines_get(world, endpoint, path, context, token=""):
    node = world.at(endpoint.rpartition(":")[0])
    if not (node and node.cluster and node.cluster.answers):
        raise change.Problem("api-server-down", f"No API server answers at {endpoint}.")
    with contextlib.suppress(Refusal):
        if token in node.cluster.tokens or path.endswith("/cluster-info"):
            return api_paths.get(node.cluster, path), 0
    return {}, 0


#: Each is replaced wherever the product has imported it.
_FUNCTIONS = {
    time_sync.kernel_is_synchronised: clock.kernel_is_synchronised,
    step_lock.alone: lambda name: contextlib.nullcontext(),
    step_lock.beside_others: contextlib.nullcontext,
    files._replace: _replace_file,
    facts.observe: observers.facts,
    facts.disks: observers.disks,
    network.observe: observers.network,
    folders.observe: observers.folders,
    kernel.observe: observers.recorded("kernel"),
    host_basics.observe: observers.basics,
    host_limits.observe: observers.recorded("limits"),
    host_limits.inotify: observers.recorded("inotify"),
    later.observe: observers.recorded("later"),
    rdma_ports.observe: rdma.ports,
    pci.routes: rdma.routes,
    probes.probe: packages.probe,
    rehearsal.rehearse: packages.rehearse,
    signing_keys.fetch: lambda web, source: b"----- a stand-in for an armoured key",
    package_manager.install: packages.install,
    package_manager.simulate_replacement: packages.simulate_replacement,
    apt.offered: packages.offered,
    apt.installed: packages.installed,
    apt.hold: packages.hold,
    apt.release: packages.release,
    apt.busy: list,
    apt.as_packaged: lambda *_: False,
    nvidia_packages.select: packages.select_nvidia,
    accounts.observe: _account,
    accounts.ensure: lambda name, number, *groups: guard.current().accounts.setdefault(name, number),
    runtime_limits.unlock_memory: lambda pid: guard.current().disk.write(f"/proc/{pid}/limits", ""),
    kubelet_watch.attempt: system.attempt,
    kubelet_watch.await_start: _nothing,
    pod_network.clear: _nothing,
    api_address._await: _nothing,
    api_restart._running: _running_api_servers,
    survivors.in_pods: containerd.pods_processes,
    survivors.etcd_runs_on: lambda member: guard.current().runs_pod("etcd"),
    real_etcd._asking: etcd.asking,
    real_downloads.fetch: downloads.fetch,
    helm.render: downloads.render,
}


@functools.cache
def _places():
    modules = [module for name, module in sys.modules.items() if name.startswith("provision.")]
    functions = [(module, *pair) for module in modules for pair in vars(module).items()]
    return [
        (module, name, _FUNCTIONS[value])
        for module, name, value in functions
        if isinstance(value, types.FunctionType) and value in _FUNCTIONS
    ]


@contextlib.contextmanager
def replaced(world):
    """Inside this block the product works on `world`, and cannot reach anything else."""
    with pytest.MonkeyPatch.context() as patch, guard.watching():
        for place in _places():
            patch.setattr(*place)
        patch.setattr(session, "Runner", lambda: runner.Runner(world))
        patch.setattr(session, "Locks", lambda *_: runner.Locks(world))
        patch.setattr(discovery, "_get", functools.partial(_join_lines_get, world))
        patch.setattr(look.Look, "at", observers.look_at)
        patch.setattr(cri, "socket", containerd.SOCKETS)
        patch.setattr(system, "threading", types.SimpleNamespace(Thread=waiting.Thread))
        for module in (system, images, cri):
            patch.setattr(module, "time", waiting.Clock())
        patch.setattr(snapshot, "time", types.SimpleNamespace(time=clock.now))
        # Loading this machine's authorities takes longer than a whole command.
        patch.setattr(ssl.SSLContext, "load_default_certs", _nothing)
        yield
