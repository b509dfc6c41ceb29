"""What the parser accepts means what it means to bash; the rest is refused with its line."""

import shutil
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from provision.config import shell
from provision.config.mistakes import Mistakes
from provision.findings import UsageError

ENVIRON = {"HOME": "/home/ops", "E": "from the * environment", "EMPTY": ""}
HOST = "HOST_IP=198.51.100.10\n"
quick = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))


def ours(text):
    mistakes = Mistakes()
    variables = shell.parse(text, "env.conf", ENVIRON, mistakes)
    mistakes.raise_if_any()
    return [variables[name].value if name in variables else "" for name in "AB"]


def bashs(site, text):
    script = 'source "$1"; printf "%s\\0" "$A" "$B"'
    command = [shutil.which("bash"), "--norc", "-c", script, "bash", site.write("sourced", text)]
    environ = {**ENVIRON, "PATH": str(site.folder / "nothing")}
    result = subprocess.run(command, env=environ, cwd=site.folder, stdin=subprocess.DEVNULL, capture_output=True)
    assert result.stderr == b""
    return result.stdout.decode().split("\0")[:2]


@pytest.mark.parametrize(
    "text",
    [
        "A=plain\nB=",
        "  export\tA='x y'  # comment\nexport A B",
        "A=x#y\nB=#z",
        "A=x;\nB=y ; # done",
        "A=1\nB=\"$A\"'$A'${A}x$A.y",
        "A=$E\nB=$UNSET$EMPTY",
        "A=1\nA=$A$A\nA+=2\nexport B+=$A",
        r'A="\"\\\$\`\n\x"' + "\n" + r"B=a\ b\n\$A\'",
        "A='a\\'\nB='$(id) `id` {{ x }}'",
        'A="one\n  two # three\n"\nB=x\\\ny',
        "A=\"x\\\ny\"\nB='x\\\ny'",
        'A="a=b\nc="\nB=1',
        "# a comment does not continue \\\nA=1",
        'A="^eth0$|^bond0$"\nB=^enp.*$',
        "A=~/x:~/y~\nB='~'/x:\\~:~\"\"",
        "A=~root/x\nB=~no-such-user/x",
        "HOME=/elsewhere\nA=~",
        'A=${UNSET:-a/b}${EMPTY:-c}${EMPTY-d}${E:-e}\nB="${UNSET-f}${UNSET:-}"',
        "A={a,b}*[c]?!\nB='中文'",
    ],
)
def test_examples_mean_what_they_mean_to_bash(site, text):
    assert ours(text) == bashs(site, text)


_LOOSE = [*"ax1 \n\\$'\"#~:/={},*-", "$A", "${A}", "$E", "${U:-d}", "\\\n", "中"]
_soup = st.lists(st.sampled_from(_LOOSE), max_size=5).map("".join)
_piece = st.one_of(
    st.sampled_from(_LOOSE),
    _soup.map(lambda text: "'" + text.replace("'", "") + "'"),
    _soup.map(lambda text: '"' + text.replace('"', '\\"') + '"'),
)
words = st.lists(_piece, max_size=5).map("".join)


@settings(quick, max_examples=300)
@given(word=words, start=st.sampled_from(["B=", "A+=", "export B="]), end=st.sampled_from(["", "\n", " # it's\n"]))
def test_whatever_is_accepted_means_what_it_means_to_bash(site, word, start, end):
    text = f"A='a  b'\n{start}{word}{end}"
    try:
        parsed = ours(text)
    except UsageError as refusal:
        assert refusal.findings[0].message.startswith("env.conf line ")
    else:
        assert parsed == bashs(site, text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("SSH_USER = root", "space before ="),
        ("SSH_USER= root", "space after ="),
        ("NO_PROXY=a, b", "space outside quotes"),
        ("NODE_LABELS=a=b c=d", "space outside quotes"),
        ("IP_AUTODETECTION_IFACE=enp.*|eth0", "outside quotes"),
        ("SSH_USER={{ user }}", "space outside quotes"),
        ('SSH_USER="root', "not closed"),
        ("SSH_USER='root\nMIRROR=cn", "not closed"),
        ('SSH_USER="root\nMIRROR="cn"\nSSH_PORT="22"', "not closed"),
        ('SSH_USER="root\n# the `ssh` port\nSSH_PORT=""', "not closed"),
        ("SSH_USER='root\n# it's a comment\n", "not closed"),
        ('SSH_USER="root”', "full-width or curly quote"),
        ("SSH_USER=“root”", "full-width or curly quote"),
        ("NO_PROXY=“a b”", "full-width or curly quote"),
        ("NO_PROXY=a，b", "full-width comma"),
        ("SSH_USER＝root", "full-width punctuation"),
        ("SSH_USER=root\u00a0", "non-breaking"),
        ("source other.conf", "not an assignment"),
        ("SSH_USER: root", "not an assignment"),
        ("SSH_USER=$(whoami)", "never runs"),
        ('SSH_USER="`whoami`"', "never runs"),
        ("UNUSED=$((1+1))", "never runs"),
        ("SSH_USER=${A:-$(whoami)}", "only a shell"),
        ('SSH_USER="a$$b"', "only a shell"),
        ("SSH_USER=$'a'", "only a shell"),
        ("SSH_KEY=~+/key", "only a shell"),
        ("SSH_KEY=~\\\n/key", "only a shell"),
    ],
)
def test_refusals_give_the_line_and_the_cause(site, text, cause):
    message = site.mistake(f"{HOST}\n{text}\n").message
    assert message.startswith("env.conf line 3: ")
    assert cause in message


def test_a_command_is_reported_on_its_own_line_and_not_run(site):
    marker = site.folder / "ran"
    assert "line 3: " in site.mistake(f'{HOST}NO_PROXY="a\n$(touch {marker})\nb"\n').message
    assert not marker.exists()


def test_a_refused_variable_is_reported_once(site):
    assert "line 1: ADDRESS" in site.mistake("ADDRESS=$(hostname -i)\nHOST_IP=$ADDRESS\n").message


@pytest.mark.parametrize("text", ["A=xx\n" + "A=$A$A\n" * 64, f"A={'x' * 100_000}\nB={'$A' * 10_000}\n"], ids=len)
def test_expansion_is_bounded(site, text):
    assert "expands to" in site.mistake(HOST + text).message
