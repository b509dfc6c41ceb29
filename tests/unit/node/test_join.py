"""What a join leaves for the next run."""

import contextlib

import pytest

from provision.cluster.plugins.module_utils.core import files, unfinished
from provision.cluster.plugins.module_utils.kubeadm import join, kubeadm, kubeadm_documents, kubelet_watch
from tests.unit.node.states import refusal


@pytest.mark.parametrize(("status", "left"), [(0, None), (1, "join")], ids=["kubelet-fails", "kubeadm-fails"])
def test_only_a_join_that_kubeadm_did_not_finish_is_done_again(monkeypatch, tool, tmp_path, status, left):
    def fails(is_registered):
        raise kubelet_watch.KubeletFailing("does not stay up", "no memory")

    monkeypatch.setattr(kubeadm.tempfile, "NamedTemporaryFile", lambda mode, **place: (tmp_path / "config").open(mode))
    monkeypatch.setattr(kubeadm, "_CREDENTIALS", ())
    monkeypatch.setattr(kubeadm, "overlooking_the_harmless", lambda want, joining: want)
    monkeypatch.setattr(kubeadm_documents, "for_join", lambda *arguments: [])
    monkeypatch.setattr(kubeadm_documents, "patches_folder", contextlib.nullcontext)
    monkeypatch.setattr(unfinished, "flush", lambda *folders: None)
    monkeypatch.setattr(kubelet_watch, "await_start", fails)
    tool("kubeadm", f"exit {status}")
    tool("journalctl", "true")
    problem = refusal(
        join.apply, {"unfinished": "", "static_pods": {}}, {"name": "w1", "join_line": "kubeadm join"}, []
    )
    assert (problem["id"], files.load_record(kubeadm.NOTE).get("unfinished")) == ("kubeadm-failed", left)
