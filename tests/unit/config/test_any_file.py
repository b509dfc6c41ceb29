"""Whatever env.conf holds, a command gives its result or exit 2. `inventory` and `images` contact no node."""

import json
import shlex

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from provision.commands import inspection, supplies
from provision.commands.running import execute
from provision.config.model import KEYS
from provision.model.options import Options

seeded = settings(derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
odd = st.text(max_size=6) | st.sampled_from(
    ["0", "-1", "9" * 5000, "²", "~nobody", "~\0", "/", "[", "x" * 300, "@", ":"]
)


@st.composite
def lines(draw):
    """A known key with its example, another's, or one of those damaged at some place."""
    name = draw(st.sampled_from([name for name, key in KEYS.items() if key.scope != "node"]))
    value = KEYS[draw(st.just(name) | st.sampled_from(list(KEYS)))].example
    start, length = draw(st.integers(0, len(value))), draw(st.sampled_from([0, 1, 1000]))
    damaged = value[:start] + draw(odd) + value[start + length :]
    return f"{name}={shlex.quote(draw(st.sampled_from([value, damaged, damaged])))}\n".encode()


COMMANDS = {"inventory": inspection.INVENTORY, "images": supplies.IMAGES}


def status_and_other_errors(site, capsys, command, content):
    status = execute(COMMANDS[command], Options(command, site.write("env.conf", content), json=True))
    findings = json.loads(capsys.readouterr().out)["findings"]
    return status, [
        finding for finding in findings if finding["severity"] == "error" and finding["id"] != "config-invalid"
    ]


@settings(seeded, max_examples=100)
@given(content=st.binary(max_size=60) | st.text(max_size=60).map(str.encode))
def test_any_bytes(site, capsys, content):
    assert status_and_other_errors(site, capsys, "inventory", content) in [(0, []), (2, [])]


@settings(seeded, max_examples=250)
@given(content=st.lists(lines(), min_size=1, max_size=2), command=st.sampled_from(["inventory", "images"]))
def test_any_value_of_a_known_key(site, capsys, content, command):
    text = b"MASTERS=198.51.100.11\n" + b"".join(content)
    # `images` opens a bundle, and an absent one is no fault of env.conf.
    command = "inventory" if b"BUNDLE=" in text else command
    assert status_and_other_errors(site, capsys, command, text) in [(0, []), (2, [])]
