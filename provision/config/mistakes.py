"""Collects what is wrong with the settings, so that one run shows all of it."""

from dataclasses import dataclass
from pathlib import PurePath

from provision.cluster.plugins.plugin_utils.reading.user_files import BadFile
from provision.findings import Finding, UsageError

MAX_SHOWN = 20

# What Chinese input methods and word processors put in place of ASCII.
_LOOKALIKES = {
    "“”‘’＂＇": "a full-width or curly quote",
    "，、": "a full-width comma",
    "：；＝＃。．｜＠／": "full-width punctuation",
    "\u3000\u00a0\u200b\ufeff": "a full-width, non-breaking or invisible space",
    "–—－": "a long dash",
}


class Invalid(Exception):
    """A value is wrong.

    `problem` is worded to follow the name of a key or a value. It never repeats the value, which may be secret.
    """

    def __init__(self, problem: str, fix: str = "") -> None:
        super().__init__(problem)
        self.problem = problem
        self.fix = fix

    @classmethod
    def in_file(cls, bad: BadFile) -> "Invalid":
        """Word the fault of a file that a value names as a fault of that value."""
        return cls(f"is refused: {Origin(shorten(PurePath(str(bad.path)).name), bad.line)} {bad.problem}", bad.fix)


@dataclass(frozen=True, order=True)
class Origin:
    """The file and line where something is set. Line 0 stands for the file as a whole."""

    file: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file} line {self.line}" if self.line else self.file


def mistyped(text: str) -> Invalid | None:
    """Name the likely cause of a refusal, when the text holds a character that only looks right."""
    for characters, name in _LOOKALIKES.items():
        if any(character in text for character in characters):
            return Invalid(f"holds {name}", "Type it again with plain ASCII quotes, punctuation and spaces.")
    return None


def shorten(text: str) -> str:
    """Make a text safe to print on one line."""
    printable = "".join(character if character.isprintable() else "?" for character in text[:60])
    return printable + ("..." if len(text) > 60 else "")


class Mistakes:
    """The errors and warnings that reading the settings has met so far."""

    def __init__(self) -> None:
        self._errors: list[tuple[Origin, Finding]] = []
        self.warnings: list[Finding] = []

    def error(self, origin: Origin, message: str, fix: str) -> None:
        """Record a mistake. One too many ends the reading, which keeps the refusal of a junk file quick."""
        if len(self._errors) == MAX_SHOWN:
            message = f"{origin.file}: there are more mistakes than these {MAX_SHOWN}"
            more = Finding("config-invalid", "error", None, message, fix="Correct these, then run the command again.")
            raise UsageError([*self.refusal().findings, more])
        self._errors.append((origin, Finding("config-invalid", "error", None, f"{origin}: {message}", fix=fix)))

    def warn(self, finding_id: str, origin: Origin, message: str, fix: str) -> None:
        """Record a warning, unless there are enough of its kind already."""
        if sum(warning.id == finding_id for warning in self.warnings) < MAX_SHOWN:
            self.warnings.append(Finding(finding_id, "warning", None, f"{origin}: {message}", fix=fix))

    def raise_if_any(self) -> None:
        if self._errors:
            raise self.refusal()

    def refusal(self) -> UsageError:
        """Return the exception that shows every error, in the order of files and lines."""
        return UsageError([finding for _, finding in sorted(self._errors, key=lambda error: error[0])])
