from pathlib import Path

import pytest

from provision.config import Config, load
from provision.findings import Finding, UsageError


class Site:
    """A folder with an env.conf in it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "env.conf"

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def load(self, content: str | bytes, **environ: str) -> Config:
        return load(self.write("env.conf", content), environ)

    def mistakes(self, content: str | bytes, **environ: str) -> list[Finding]:
        with pytest.raises(UsageError) as refusal:
            self.load(content, **environ)
        for finding in refusal.value.findings:
            assert (finding.id, finding.severity, finding.node) == ("config-invalid", "error", None)
            assert finding.fix
        return refusal.value.findings

    def mistake(self, content: str | bytes, **environ: str) -> Finding:
        (finding,) = self.mistakes(content, **environ)
        return finding


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)
