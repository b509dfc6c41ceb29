import datetime
import os
import subprocess
import sys

import pytest
from cryptography import x509

from provision.cluster.plugins.module_utils.core import run_lock, step_lock
from provision.cluster.plugins.module_utils.kube import certificates
from provision.cluster.plugins.module_utils.lifecycle import (
    kept_backups,
    kubeconfig_copies,
    renewal_lease,
    self_renewal,
    upkeep,
)
from provision.cluster.plugins.module_utils.vendors import reloads
from provision.cluster.plugins.plugin_utils.artifacts import upkeep_program
from provision.cluster.plugins.plugin_utils.templates import with_texts
from tests.command.standins import pki
from tests.unit.node.states import bare, refusal

DAY, NOW = 86400, 20_000 * 86400 + 80_000


def test_the_program_runs_by_itself_with_the_standard_library(tmp_path):
    (tmp_path / "upkeep.pyz").write_text(upkeep_program.text(), "utf-8", "surrogateescape", newline="")
    done = subprocess.run([sys.executable, "-IS", "upkeep.pyz"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (2, "Give `backup`, `renew` or `approve`.\n")


@pytest.mark.parametrize("days", [-400, 1, 365, 36_500])
def test_a_certificates_dates_are_read_as_cryptography_reads_them(days):
    text = pki.issue(pki.new_key(), "a" * 60, ["m1"], days)
    real = x509.load_pem_x509_certificate(text.encode())
    assert certificates.validity(text) == (real.not_valid_before_utc.timestamp(), real.not_valid_after_utc.timestamp())


def test_a_certificate_that_is_not_valid_yet_counts_as_expired():
    text, now = pki.issue(pki.new_key(), "a"), datetime.datetime.now().timestamp()
    assert (round(self_renewal.days_left(text, now)), self_renewal.days_left(text, now - DAY)) == (365, -1)


@pytest.mark.parametrize(
    ("ages", "size", "dropped"),
    [
        (range(7), 1, []),
        (range(9), 1, [8, 7]),
        ([0, 0.1, 0.2, 1, 2, 3, 4, 5, 6], 1, [0.2, 6]),
        ([-300, *range(7)], 1, [-300]),
        (range(5), 30, [4, 3]),
        (range(3), 900, [2]),
    ],
)
def test_the_daily_backups_are_bounded_in_count_and_size(ages, size, dropped):
    kept = [{"taken": NOW - age * DAY, "bytes": size, "age": age} for age in ages]
    assert [backup["age"] for backup in kept_backups.surplus(kept, 1000, NOW)] == dropped


@pytest.mark.parametrize(("age", "holder"), [(0, "m1"), (-3600, "m1"), (599, "m1"), (600, ""), (-2 * DAY, "")])
def test_a_lease_runs_out(age, holder):
    renewed = f"{datetime.datetime.fromtimestamp(NOW - age, datetime.UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
    spec = {"holderIdentity": "m1", "leaseDurationSeconds": 600, "renewTime": renewed}
    assert renewal_lease.holder({"spec": spec}, NOW) == holder


def test_only_exact_copies_of_admin_conf_follow_and_no_link_is_written_through(tmp_path, monkeypatch):
    monkeypatch.setattr(kubeconfig_copies, "HOMES", [f"{tmp_path}/*"])
    for name, text in {"copy": "the earlier one", "edited": "the earlier one\n#", "linked": "the earlier one"}.items():
        (tmp_path / name / ".kube").mkdir(parents=True)
        (tmp_path / name / ".kube/config").write_text(text)
    (tmp_path / "linked/.kube/config").rename(tmp_path / "target")
    (tmp_path / "linked/.kube/config").symlink_to(tmp_path / "target")
    (tmp_path / "pipe/.kube").mkdir(parents=True)
    os.mkfifo(tmp_path / "pipe/.kube/config")
    kubeconfig_copies.follow("the earlier one", "new")
    texts = [(tmp_path / name).read_text() for name in ("copy/.kube/config", "edited/.kube/config", "target")]
    assert texts == ["new", "the earlier one\n#", "the earlier one"]


def test_a_timers_job_stays_out_while_a_run_holds_the_node(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "setsid", lambda: None)
    for name in ("RUN", "STEP", "LEASE"):
        monkeypatch.setattr(run_lock, name, str(tmp_path / name))
    with run_lock.opened(run_lock.RUN) as lock:
        run_lock.take(lock)
        run_lock.sign(lock, "1f", "`provision apply` of someone")
        assert "`provision apply` of someone" in refusal(step_lock.alone("renew").__enter__)["message"]
    with step_lock.alone("renew"), run_lock.opened(run_lock.STEP) as step:
        assert not run_lock.take(step)


def test_the_units_run_the_program_with_the_chosen_python_within_the_leases_time():
    want = {"python": '/opt/100% "new"/python', "jobs": list(upkeep.PURPOSES)}
    texts = upkeep.unit_texts(bare("upkeep"), with_texts(want, "upkeep"))
    for job in upkeep.PURPOSES:
        service = texts[f"/etc/systemd/system/provision-{job}.service"]
        assert rf'ExecStart="/opt/100%% \"new\"/python" -IS /var/lib/provision/upkeep.pyz {job}' in service
        # The approver takes no lease. It runs each minute, so a hung one must soon make room for the next.
        assert f"TimeoutStartSec={900 if job == upkeep.APPROVE else renewal_lease.SECONDS}\n" in service


def test_only_new_units_wait_for_containers_that_a_reload_would_harm():
    state, want = bare("upkeep"), with_texts({"program": "new"}, "upkeep")
    assert reloads.first_to_reload("upkeep", upkeep.diff(state, want), [])
    changes = upkeep.diff(state | {"units": upkeep.unit_texts(state, want)}, want)
    assert len(changes) == 3 and not reloads.first_to_reload("upkeep", changes, ["kubelet"])
