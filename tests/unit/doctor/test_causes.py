"""A node's own faults, beneath what fails on it."""

import pytest

from provision.findings import Finding
from tests.unit.doctor.cases import crashing


def stopped(site, log):
    site.w1["services"] = site.w1["services"] | {"kubelet": {"active": False, "log": log}}
    site.nodes["w1"]["ready"] = False
    return site


@pytest.mark.parametrize(
    ("id", "log"),
    [
        ("inotify-exhausted", "Failed to start cAdvisor: inotify_init: too many open files"),
        ("folder-full", "write /var/lib/kubelet/cpu_manager_state: no space left on device"),
        ("kubelet-flag-refused", "failed to parse kubelet flag: unknown flag: --network-plugin"),
        ("port-in-use", "listen tcp 0.0.0.0:10250: bind: address already in use"),
    ],
)
def test_a_fault_leads_only_when_kubelets_words_bear_it_out(site, id, log):
    finding = stopped(site, log).has(id).only()
    assert (finding.id, finding.severity) == (id, "error")
    assert "service-failed" in stopped(site, "signal: killed").ids()


@pytest.mark.parametrize(
    ("reason", "leader"),
    [
        ("failed to create fsnotify watcher: too many open files", ["inotify-exhausted"]),
        ("`mirrors` cannot be set when `config_path` is provided", ["inotify-exhausted", "cri-plugin-failed"]),
    ],
)
def test_a_cri_plugin_that_did_not_load(site, reason, leader):
    site.earlier.append(Finding("cri-plugin-failed", "warning", "w1", "It did not load.", reason))
    stopped(site, "unknown service runtime.v1.RuntimeService").has("inotify-exhausted")
    assert site.ids() == leader


def test_a_pods_own_log_blames_nothing_on_its_node(site):
    site.add(pods=[crashing("team/web-1")], logs={"team/web-1": "open /data: no space left on device"})
    assert sorted(site.has("folder-full").ids()) == ["folder-full", "pod-failing"]
