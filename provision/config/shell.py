"""Reads `KEY=value` lines as bash would, and refuses all that would need a shell.

python-dotenv and shlex both drop the quotes before a caller sees the value, so neither can tell `'$A'` from `"$A"`.
"""

import os.path
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from provision.cluster.plugins.plugin_utils.reading.user_files import MEGABYTE
from provision.config.mistakes import Invalid, Mistakes, Origin, mistyped, shorten

MAX_PIECES = 30_000
MAX_EXPANDED = 16 * MEGABYTE

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_BLANKS_AND_COMMENTS = re.compile(r"[ \t\n]*(?:#[^\n]*[ \t\n]*)*")
_LINE_END = re.compile(r"(?:[ \t]*;[ \t]*(?:#[^\n]*)?|[ \t]+#[^\n]*|[ \t]*)(?=\n|\Z)")
_REST_OF_STATEMENT = re.compile(r"(?:[^\n]*\\\n)*[^\n]*")
_EXPORT_ONLY = re.compile(rf"export(?:[ \t]+{_NAME}){{1,100}}")
_ASSIGNMENT = re.compile(rf"(?:export[ \t]+)?(?P<name>{_NAME})(?P<operator>\+?=|[ \t]+=)?")
_QUOTED = {"'": re.compile(r"'[^']*'"), '"': re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"', re.DOTALL)}
_ENDS_IN_ASSIGNMENT = re.compile(rf"[ \t]*(?:#[ \t]*)?(?:export[ \t]+)?{_NAME}=['\"]")
_PLAIN = re.compile(r"""[^ \t\n;&|<>()'"\\$`~]+|~""")
_PLAIN_IN_QUOTES = re.compile(r'[^"\\$`]+')
_TILDE = re.compile(r"~(?P<user>[\w.+-]{0,32})(?=[/: \t\n;]|\Z|(?P<continued>\\\n))")
_VARIABLE = re.compile(
    rf"\$(?P<bare>{_NAME})|\$\{{(?P<braced>{_NAME})(?:(?P<operator>:?-)(?P<default>[\w.,:/@=*+%-]*))?\}}"
)
_ARRAY_ELEMENT = re.compile(rf"(?:export[ \t]+)?(?P<name>{_NAME})\[[^]\n]{{0,100}}\]\+?=")
_DECLARED_ARRAY = re.compile(rf"(?:declare|typeset|local|readonly)(?:[ \t]+-\w+){{0,5}}[ \t]+(?P<name>{_NAME})=(?=\()")
#: A regular expression such as `(eth|ens)0`, which only lacks its quotes.
_GROUP = re.compile(r"\([^\s)]*(\||\)[^\s;])")
#: Up to the parenthesis that ends it, unless another assignment comes first.
_REST_OF_ARRAY = re.compile(r"\((?:#[^\n]*(?=\n)|[^)#\n]|\n(?![A-Z_]+=)){0,100000}\)")
_COMMENT_IN_QUOTES = re.compile(r"(?<![^ \t\n])#[^\n]*")
#: It stands on both sides of a comment in a value. Neither a file nor the environment can hold it.
_MARK = "\0"
#: What a backslash makes of the next character in double quotes. Before any other, the backslash stays.
_ESCAPES_IN_QUOTES = {"\n": "", '"': '"', "\\": "\\", "$": "$", "`": "`"}
_AS_TEXT = "To mean the characters themselves, put the value in single quotes."


@dataclass
class Variable:
    """What the file's last assignment to one name gives."""

    line: int
    #: The value, with `_MARK` on both sides of each comment in it.
    marked: str = ""
    #: Its line, or a line that it draws on, was refused: it has no value worth checking.
    broken: bool = False
    #: A later line has expanded it.
    used: bool = False
    #: The line of an earlier value that this one discards, and that nothing has used.
    replaces: int = 0
    #: The variables that its value names, and that are not set.
    unset_references: list[str] = field(default_factory=list)

    @property
    def value(self) -> str:
        """What bash would assign."""
        return self.marked.replace(_MARK, "")

    @property
    def as_list(self) -> str:
        """The value without the comments that stood inside quotes of several lines."""
        return " ".join(self.marked.split(_MARK)[::2])

    @property
    def has_only_comments(self) -> bool:
        return _MARK in self.marked and not self.as_list.strip(", \t\n")


def parse(text: str, file: str, environ: Mapping[str, str], mistakes: Mistakes) -> dict[str, Variable]:
    """Return the variables that sourcing the text would assign."""
    return _Parser(text, file, environ, mistakes).parse()


def _as_comment(text: str) -> str:
    return _MARK + text.replace(_MARK, "") + _MARK


class _TooBig(Invalid):
    """A limit was passed, so the rest of the file is not worth reading."""


class _Parser:
    """Reads the text one statement at a time. After a mistake it goes on with the next, to report them all."""

    def __init__(self, text: str, file: str, environ: Mapping[str, str], mistakes: Mistakes) -> None:
        self.text = text
        self.file = file
        self.environ = environ
        self.mistakes = mistakes
        self.variables: dict[str, Variable] = {}
        self.position = 0
        # How much work the file has taken, for MAX_PIECES and MAX_EXPANDED.
        self.pieces = 0
        self.expanded = 0
        # The statement being read.
        self.name = ""
        self.variable = Variable(line=1)
        #: Where its latest quoted text ends. After a mistake, the reading goes on from there.
        self.quotes_end = 0
        #: Where the line of the value's latest comment ends. A quote inside a comment does not end it.
        self.comment_end = 0
        #: Where its first quote of several lines opens. That is the suspect when a quote is not closed.
        self.multiline_quote: int | None = None

    def parse(self) -> dict[str, Variable]:
        line, counted = 1, 0
        while self._take(_BLANKS_AND_COMMENTS) and self.position < len(self.text):
            line += self.text.count("\n", counted, self.position)
            counted = self.position
            self.name, self.variable = "", Variable(line)
            self.quotes_end, self.multiline_quote = 0, None
            try:
                self._statement()
            except Invalid as invalid:
                self.variable.broken = True
                origin = Origin(self.file, line + self.text.count("\n", counted, self.position))
                self.mistakes.error(origin, f"{shorten(self.name) or 'this line'} {invalid.problem}", invalid.fix)
                if isinstance(invalid, _TooBig):
                    raise self.mistakes.refusal() from None
                self.position = max(self.position, self.quotes_end)
                self._take(_REST_OF_STATEMENT)
            if self.name:
                self._note_what_is_replaced()
                self.variables[self.name] = self.variable
        return self.variables

    def _note_what_is_replaced(self) -> None:
        """Carry over what is still worth a warning from an earlier assignment to the same name."""
        earlier = self.variables.get(self.name)
        if earlier:
            is_discarded = not earlier.used and earlier.value not in ("", self.variable.value)
            self.variable.replaces = earlier.line if is_discarded else earlier.replaces
            if earlier.used:
                self.variable.unset_references += earlier.unset_references

    def _statement(self) -> None:
        """Read one statement into `name` and `variable`."""
        self._spend("")
        start = self.position
        if self._take(_EXPORT_ONLY) and self._take(_LINE_END):
            return
        self.position = start
        if array := self._take(_ARRAY_ELEMENT) or self._take(_DECLARED_ARRAY):
            self.name = array["name"]
            raise self._array()
        match = self._take(_ASSIGNMENT)
        if not match or not match["operator"]:
            raise self._mistyped(start) or Invalid(
                "is not an assignment",
                "Write KEY=value, or start a comment with #. A value on several lines needs quotes.",
            )
        self.name = match["name"]
        if match["operator"] not in ("=", "+="):
            raise Invalid("has a space before =", f"Write {shorten(self.name)}=value, with no spaces around =.")
        earlier = self._spend(self._look_up(self.name) or "") if match["operator"] == "+=" else ""
        if self.text.startswith("(", self.position) and not _GROUP.match(self.text, self.position):
            raise self._array()
        value_start = self.position
        self.variable.marked = earlier + self._word()
        if len(self.variable.marked) > MEGABYTE:
            raise _TooBig("expands to more than 1 MB", "Remove the variables that repeat each other.")
        if not self._take(_LINE_END):
            raise self._leftover(value_start)

    def _array(self) -> Invalid:
        """Refuse an array, and pass over its further lines so that they are not reported too."""
        rest = _REST_OF_ARRAY.match(self.text, self.position)
        self.quotes_end = rest.end() if rest else 0
        fix = f'Write the list as one quoted value, which may span lines: {shorten(self.name)}="a b c".'
        return Invalid("is a bash array, which provision does not read", fix)

    def _leftover(self, value_start: int) -> Invalid:
        """Explain why the line goes on after its value."""
        if self.multiline_quote is not None:
            return self._unclosed(self.multiline_quote)
        if invalid := self._mistyped(value_start):
            return invalid
        if self.text[self.position] not in " \t":
            return Invalid("has one of ; & | < > ( ) outside quotes", "Put the whole value in quotes.")
        if self.position == value_start:
            return Invalid("has a space after =", f"Write {shorten(self.name)}=value, with no spaces around =.")
        return Invalid("has a space outside quotes", "Put the whole value in quotes, and one assignment on each line.")

    def _word(self) -> str:
        """Read a value: plain, quoted and expanded pieces with nothing between them."""
        pieces: list[str] = []
        tilde_expands, self.comment_end = True, 0
        while True:
            is_in_comment = self.position < self.comment_end
            character = self.text[self.position : self.position + 1]
            if self.text.startswith("\\\n", self.position):
                self.position += 2
                self._spend("")
                continue
            plain = None
            if character == "'":
                piece = self._quoted(self._literal)
            elif character == '"':
                piece = self._quoted(self._expanded)
            elif character == "\\":
                piece = self.text[self.position + 1 : self.position + 2] or "\\"
                self.position = min(self.position + 2, len(self.text))
            elif character in ("$", "`"):
                piece = self._expansion(quoted=False)
            elif tilde_expands and (tilde := self._take(_TILDE)):
                piece = self._home(tilde)
            elif plain := self._take(_PLAIN):
                piece = plain[0]
            else:
                return "".join(pieces)
            pieces.append(self._spend(_as_comment(piece) if is_in_comment and character not in _QUOTED else piece))
            tilde_expands = plain is not None and piece.endswith(":")

    def _open_quote(self) -> None:
        """Find where the quoted text that starts here ends."""
        match = _QUOTED[self.text[self.position]].match(self.text, self.position)
        if not match:
            raise self._unclosed(self.position if self.multiline_quote is None else self.multiline_quote)
        self.quotes_end = match.end()
        _, newline, last_line = match[0].rpartition("\n")
        if newline and self.multiline_quote is None:
            self.multiline_quote = self.position
        # A forgotten quote pairs up with the one that opens a later value.
        if newline and _ENDS_IN_ASSIGNMENT.fullmatch(last_line) and not _LINE_END.match(self.text, match.end()):
            raise self._unclosed(self.position)

    def _unclosed(self, opening: int) -> Invalid:
        """Refuse the quote that opens at this position, and go back to it."""
        self.position = self.quotes_end = opening
        quote = self.text[opening]
        return self._mistyped(opening) or Invalid(
            f"opens a quote ({quote}) that is not closed", f"Add {quote} at the end of the value."
        )

    def _quoted(self, read_to: Callable[[int], str]) -> str:
        """Read the quoted text that starts here. Where it spans lines, mark its comments."""
        self._open_quote()
        start, end = self.position + 1, self.quotes_end - 1
        inside = self.text[start:end]
        self.position, pieces = start, []
        if start <= self.comment_end:
            pieces.append(_as_comment(read_to(min(self.comment_end, end))))
        for comment in _COMMENT_IN_QUOTES.finditer(inside if "\n" in inside else "", self.position - start):
            pieces += [read_to(start + comment.start()), self._spend("")]
            pieces.append(_as_comment(read_to(start + comment.end())))
            self.comment_end = self._end_of_line(start + comment.start())
        pieces.append(read_to(end))
        self.position = self.quotes_end
        return "".join(pieces)

    def _end_of_line(self, position: int) -> int:
        end = self.text.find("\n", position)
        return len(self.text) if end < 0 else end

    def _literal(self, end: int) -> str:
        """Read the inside of single quotes, up to `end`."""
        start, self.position = self.position, end
        return self.text[start:end]

    def _expanded(self, end: int) -> str:
        """Read the inside of double quotes, up to `end`."""
        pieces = []
        while self.position < end:
            if plain := _PLAIN_IN_QUOTES.match(self.text, self.position, end):
                piece, self.position = plain[0], plain.end()
            elif self.text[self.position] == "\\":
                escaped = self.text[self.position + 1]
                piece = _ESCAPES_IN_QUOTES.get(escaped, "\\" + escaped)
                self.position += 2
            else:
                piece = self._expansion(quoted=True)
            pieces.append(self._spend(piece))
        return "".join(pieces)

    def _expansion(self, quoted: bool) -> str:
        """Read what starts with `$` or a backtick. Only a variable, or a `$` that means itself, is accepted."""
        if self.text.startswith(("`", "$(", "$["), self.position):
            raise Invalid(
                "holds a command or a calculation, $(...) or `...`, which provision never runs",
                f"Write its result instead. {_AS_TEXT}",
            )
        match = self._take(_VARIABLE)
        if match:
            # bash joins continued lines first, so `$A\<newline>B` would name AB.
            if match["bare"] and re.match(r"\\\n[\w\\]", self.text[self.position : self.position + 3]):
                raise Invalid("continues a line in the middle of a variable's name", "Write the variable as ${NAME}.")
            return self._substitute(match["bare"] or match["braced"], match["operator"], match["default"])
        if re.match(rf"\$\{{{_NAME}\[", self.text[self.position : self.position + 100]):
            raise Invalid("uses a bash array, which provision does not read", "Make it a quoted list, and use $NAME.")
        following = self.text[self.position + 1 : self.position + 3]
        if re.match(r"[{0-9$?!#*@-]|\\\n", following) or (not quoted and following.startswith(("'", '"'))):
            raise Invalid("uses $ in a way that only a shell can expand", f"Use $NAME or ${{NAME}}. {_AS_TEXT}")
        self.position += 1
        return "$"

    def _substitute(self, name: str, operator: str | None, default: str) -> str:
        """Return the value of `$NAME`, `${NAME-default}` or `${NAME:-default}`."""
        value = self._look_up(name)
        if operator and (value is None or (operator == ":-" and not value)):
            return default
        if value is None and name != self.name:
            self.variable.unset_references.append(name)
        return value or ""

    def _look_up(self, name: str) -> str | None:
        """Return a variable's value from an earlier line, which then counts as used, or else from the environment."""
        if name not in self.variables:
            return self.environ.get(name)
        source = self.variables[name]
        source.used = True
        self.variable.broken |= source.broken
        return source.marked

    def _home(self, tilde: re.Match[str]) -> str:
        """Expand `~` or `~user`."""
        if tilde["continued"] or re.fullmatch(r"[+-]?[0-9]+|[+-]", tilde["user"]):
            raise Invalid("uses ~ in a way that only a shell can expand", _AS_TEXT)
        home = None if tilde["user"] else self._look_up("HOME")
        if home is not None:
            return home
        self.pieces += 20  # Looking a user up takes that much longer than reading a piece.
        return os.path.expanduser(tilde[0])

    def _spend(self, piece: str) -> str:
        """Count a piece against the file's limits, and return it."""
        self.pieces += 1
        self.expanded += len(piece)
        if self.expanded > MAX_EXPANDED:
            raise _TooBig("expands to too much text", "Remove the variables that repeat each other.")
        if self.pieces > MAX_PIECES:
            raise _TooBig(
                f"takes the file past {MAX_PIECES:,} assignments, quotes and variables",
                "Check that this is the file you meant, and write each list as one quoted value.",
            )
        return piece

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Match a pattern at the current position, and move past the match."""
        match = pattern.match(self.text, self.position)
        if match:
            self.position = match.end()
        return match

    def _mistyped(self, start: int) -> Invalid | None:
        """Look in the rest of a line for a character that only looks like ASCII."""
        before_comment = self.text[start:].partition("\n")[0].partition(" #")[0]
        return mistyped(before_comment)
