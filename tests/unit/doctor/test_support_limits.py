"""What `doctor --from` refuses to unpack, and what it still opens."""

import gzip
import os

import pytest

from provision.doctor import support_file
from provision.doctor.case import Case
from provision.findings import UsageError
from tests.unit.doctor.cases import pod

HOST = b'{"name": "", "role": "", "address": ""}'


def cause(path):
    with pytest.raises(UsageError) as refusal:
        support_file.load(path)
    (finding,) = refusal.value.findings
    assert finding.id == "support-file-invalid" and path.name in finding.message
    return finding.evidence


@pytest.mark.parametrize(
    ("entry", "count", "expected"),
    [
        (b"{}", 7_000_000, "the limit at its size"),
        (b"{}", 1_000_000, "values"),
        (b"{}", 40_000, "not those of a support file"),
        (HOST, 6_000, "not those of a support file"),
        (b" " * 1000 + HOST, 20_000, "unpacks to more than"),
        (b"[" * 5000, 1, "nested"),
    ],
    ids=["20 KB of empty objects", "fewer", "within the limits", "too many hosts", "padding", "deep"],
)
def test_a_small_file_cannot_cost_much(tmp_path, entry, count, expected):
    content = b'{"kind": "provision-support", "format": 1, "case": {"hosts": [%s]}}' % b",".join([entry] * count)
    (tmp_path / "case").write_bytes(gzip.compress(content))
    assert expected in cause(tmp_path / "case")


def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "case")
    assert "a pipe" in cause(tmp_path / "case")


def test_a_large_and_very_regular_cluster_opens_whole(tmp_path):
    labels = {f"label-{number}": "a" for number in range(20)}
    pods = [pod(f"team/job-{number}", labels=labels) for number in range(20_000)]
    case = Case.model_validate({"cluster": {"pods": pods}})
    support_file.save(case, tmp_path / "case")
    assert support_file.load(tmp_path / "case") == case
