"""The list of the product's functions that a stand-in replaces. All other code of a command is the real code."""

import contextlib
import functools
import importlib
import pkgutil
import ssl
import sys
import types

import pytest

from provision import discovery, session
from provision.cluster.plugins import module_utils as real
from provision.cluster.plugins.plugin_utils import downloads as real_downloads
from provision.cluster.plugins.plugin_utils import helm
from tests.command.standins import (
    api_paths,
    containerd,
    docker,
    downloads,
    etcd,
    guard,
    kubeadm,
    kubectl,
    observers,
    packages,
    runner,
    waiting,
)
from tests.command.standins.api import Refusal

#: Importing these registers their programs.
PROGRAMS = (docker, kubeadm, kubectl)
for _module in pkgutil.iter_modules(real.__path__):
    importlib.import_module(f"{real.__name__}.{_module.name}")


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
    running = [node.disk.read(real.kubeconfigs.API_MANIFEST)] if node.runs_pod("kube-apiserver") else []
    return list(map(real.api_restart.in_manifest, running))


def _join_lines_get(world, endpoint, path, context, token=""):
    node = world.at(endpoint.rpartition(":")[0])
    if not (node and node.cluster and node.cluster.answers):
        raise real.change.Problem("api-server-down", f"No API server answers at {endpoint}.")
    with contextlib.suppress(Refusal):
        if token in node.cluster.tokens or path.endswith("/cluster-info"):
            return api_paths.get(node.cluster, path), 0
    return {}, 0


#: Each is replaced wherever the product has imported it.
_FUNCTIONS = {
    real.step_lock.alone: lambda name: contextlib.nullcontext(),
    real.files._replace: _replace_file,
    real.facts.observe: observers.facts,
    real.facts.disks: observers.disks,
    real.network.observe: observers.network,
    real.folders.observe: observers.folders,
    real.kernel.observe: observers.recorded("kernel"),
    real.host_basics.observe: observers.basics,
    real.host_limits.observe: observers.recorded("limits"),
    real.host_limits.inotify: observers.recorded("inotify"),
    real.later.observe: observers.recorded("later"),
    real.probes.probe: packages.probe,
    real.rehearsal.rehearse: packages.rehearse,
    real.signing_keys.fetch: lambda web, source: b"----- a stand-in for an armoured key",
    real.package_manager.install: packages.install,
    real.apt.installed: packages.installed,
    real.apt.hold: packages.hold,
    real.apt.release: packages.release,
    real.apt.busy: list,
    real.apt.as_packaged: lambda *_: False,
    real.nvidia_packages.select: packages.select_nvidia,
    real.accounts.observe: _account,
    real.accounts.ensure: lambda name, number, *groups: guard.current().accounts.setdefault(name, number),
    real.runtime_limits.unlock_memory: lambda pid: guard.current().disk.write(f"/proc/{pid}/limits", ""),
    real.kubelet_watch.attempt: real.system.attempt,
    real.kubelet_watch.await_start: _nothing,
    real.pod_network.clear: _nothing,
    real.api_address._await: _nothing,
    real.api_restart._running: _running_api_servers,
    real.survivors.in_pods: containerd.pods_processes,
    real.survivors.etcd_runs_on: lambda member: guard.current().runs_pod("etcd"),
    real.etcd._asking: etcd.asking,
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
        patch.setattr(real.look.Look, "at", observers.look_at)
        patch.setattr(real.cri, "socket", containerd.SOCKETS)
        patch.setattr(real.system, "threading", types.SimpleNamespace(Thread=waiting.Thread))
        for module in (real.system, real.images, real.cri):
            patch.setattr(module, "time", waiting.Clock())
        # Loading this machine's authorities takes longer than a whole command.
        patch.setattr(ssl.SSLContext, "load_default_certs", _nothing)
        yield
