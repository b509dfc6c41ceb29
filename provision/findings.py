"""What a check or a failed step has to say, in the shape that `--json` prints."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "info"]
Repair = Literal["auto", "consent", "manual"]


@dataclass(frozen=True)
class Finding:
    id: str
    severity: Severity
    node: str | None
    message: str
    evidence: str = ""
    fix: str = ""
    repair: Repair = "manual"


class UsageError(Exception):
    """Bad usage or a bad env.conf, found before any node was contacted."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__("; ".join(finding.message for finding in findings))
        self.findings = findings

    @classmethod
    def of(cls, message: str, fix: str) -> "UsageError":
        return cls([Finding("usage", "error", None, message, fix=fix)])
