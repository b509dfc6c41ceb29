"""Defines what a check or a failed step has to say, in the shape that `--json` prints."""

from dataclasses import dataclass
from typing import Literal

Severity = Literal["error", "warning", "info"]
#: Who puts it right: `apply` by itself, `apply` with consent, or the user.
Repair = Literal["auto", "consent", "manual"]


@dataclass(frozen=True)
class Finding:
    """One thing that the user should know, with its cause and its fix."""

    #: Its entry in catalogue/findings, which `provision explain` shows.
    id: str
    severity: Severity
    #: None when it is about the cluster, or about this machine.
    node: str | None
    message: str
    evidence: str = ""
    fix: str = ""
    repair: Repair = "manual"


class UsageError(Exception):
    """The command line or env.conf is wrong. No node has been contacted."""

    def __init__(self, findings: list[Finding]) -> None:
        super().__init__("; ".join(finding.message for finding in findings))
        self.findings = findings

    @classmethod
    def of(cls, message: str, fix: str) -> "UsageError":
        """Make the error for one mistake on the command line."""
        return cls([Finding("usage", "error", None, message, fix=fix)])
