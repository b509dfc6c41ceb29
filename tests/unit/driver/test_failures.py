import pytest

from provision.model.snapshot import targets
from provision.transport import failures
from provision.transport.events import Event

SSH = "Task failed: Failed to connect to the host via ssh: "
ADDED = "Warning: Permanently added '198.51.100.11' (ED25519) to the list of known hosts.\r\n"
DENIED = "ops@198.51.100.11: Permission denied (publickey,password)."
TIMED_OUT = "ssh: connect to host 198.51.100.11 port 22: Connection timed out"
CHANGED = "@    WARNING: REMOTE HOST IDENTIFICATION HAS CHANGED!     @\r\nHost key verification failed."
TOO_OPEN = "Permissions 0644 for '/home/ops/key' are too open."


@pytest.fixture
def explain(bare):
    def run(status, entry="ops@198.51.100.11", **result):
        target = targets(bare.set(MASTERS=entry).config)[0]
        return failures.explain(Event(status, "m1", "", "Look at the node", "snapshot", result, 0), target, "m1")

    return run


@pytest.mark.parametrize(
    ("text", "id", "evidence", "fix"),
    [
        (TIMED_OUT, "node-unreachable", TIMED_OUT, "`ssh ops@198.51.100.11`"),
        (ADDED + DENIED, "ssh-key-refused", DENIED, "`ssh-copy-id ops@198.51.100.11`"),
        (f"@@@\r\n{TOO_OPEN}\r\n{DENIED}", "ssh-key-refused", TOO_OPEN, "chmod 600"),
        (CHANGED, "ssh-host-key-changed", "Host key verification failed.", "`ssh-keygen -R 198.51.100.11`"),
    ],
)
def test_what_ssh_says(explain, text, id, evidence, fix):
    finding = explain("unreachable", msg=SSH + text)
    assert (finding.id, finding.severity, finding.node, finding.evidence) == (id, "error", "m1", evidence)
    assert fix in finding.fix


@pytest.mark.parametrize(
    ("text", "command"),
    [
        (TIMED_OUT, "`ssh -p 2222 198.51.100.11`"),
        (DENIED, "`ssh-copy-id -p 2222 198.51.100.11`"),
        (CHANGED, "`ssh-keygen -R '[198.51.100.11]:2222'`"),
    ],
)
def test_the_fix_works_on_another_port(explain, text, command):
    assert command in explain("unreachable", "198.51.100.11:2222", msg=SSH + text).fix


@pytest.mark.parametrize(
    ("text", "id"),
    [
        ("sudo: a password is required", "sudo-unavailable"),
        ("/bin/sh: 1: sudo: not found", "sudo-unavailable"),
        ("ops is not in the sudoers file.", "sudo-unavailable"),
        ("/bin/sh: 1: /usr/bin/python3: not found", "python-missing"),
        ("The module interpreter '/usr/bin/python3' was not found.", "python-missing"),
        ("sudo: /usr/bin/python3: command not found", "python-missing"),
        ("SyntaxError: future feature annotations is not defined", "python-too-old"),
        ("Ansible requires Python 3.8 or newer on the target. Current version: 3.7.3", "python-too-old"),
    ],
)
def test_what_the_node_says(explain, text, id):
    finding = explain("failed", msg="MODULE FAILURE", module_stderr=f"{ADDED}{text}\n")
    assert (finding.id, finding.evidence) == (id, text)


def test_a_crash_is_one_line_without_its_secret_and_not_blamed_on_sudos_warning(explain):
    printed = (
        "sudo: unable to resolve host m1: Name or service not known\n"
        'Traceback (most recent call last):\n  File "<stdin>", line 1\nValueError: http://me:hunter2@proxy:3128\n'
    )
    finding = explain("failed", module_stderr=printed)
    assert (finding.id, finding.evidence) == ("step-failed", "ValueError: http://***@proxy:3128")


def test_a_modules_own_problem_is_passed_on(explain):
    problem = {"id": "node-locked", "message": "Busy.", "evidence": "sudo: x", "fix": "Wait."}
    finding = explain("failed", problem=problem, msg="Busy. sudo: x Wait.")
    assert {key: getattr(finding, key) for key in problem} == problem
