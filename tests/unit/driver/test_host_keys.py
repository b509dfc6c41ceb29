"""The real ssh, with settings of the test's own, against paramiko's server on loopback."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import threading

import paramiko
import pytest

from tests.support import need


@pytest.fixture(scope="module")
def port():
    """That of a server which shows a host key, and lets no one in."""
    key = paramiko.ECDSAKey.generate()

    def serve():
        with contextlib.suppress(OSError):
            while True:
                transport = paramiko.Transport(listener.accept()[0])
                transport.add_server_key(key)
                transport.start_server(threading.Event(), paramiko.ServerInterface())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def run(tmp_path, port):
    """Runs a command under some ssh settings. Gives the findings' ids, and whether a host key is on record."""
    need(shutil.which("ssh"), "ssh")
    (tmp_path / "ssh").write_text(f'#!/bin/sh\nexec {shutil.which("ssh")} -F {tmp_path}/config "$@"\n')
    (tmp_path / "ssh").chmod(0o700)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    common = f"Host *\nHostName 127.0.0.1\nPort {port}\nUserKnownHostsFile {tmp_path}/known\nIdentityAgent none\n"

    def run(command, settings, keys=""):
        (tmp_path / "config").write_text(f"{settings}\n{common}")
        (tmp_path / "env.conf").write_text(f"MASTERS=m1\nSSH_USER=ops\nSSH_KEY=key\n{keys}\n")
        environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "HOME": str(tmp_path)}
        words = [sys.executable, "-m", "provision", *command.split(), "--json", "-c", tmp_path / "env.conf"]
        done = subprocess.run(words, env=environment, input="", capture_output=True, text=True)
        return {finding["id"] for finding in json.loads(done.stdout)["findings"]}, (tmp_path / "known").exists()

    return run


@pytest.mark.parametrize(
    ("command", "settings", "keys"),
    [
        ("apply --yes", "StrictHostKeyChecking yes", ""),
        ("precheck", "Match originalhost m1 user ops\nStrictHostKeyChecking yes", ""),
        ("trust", "Host gate\nStrictHostKeyChecking yes", "SSH_JUMP=gate"),
        ("trust --yes", "Host m?\nStrictHostKeyChecking yes", ""),
        ("trust", "Host gate\nStrictHostKeyChecking yes\nHost m1\nProxyJump gate", ""),
    ],
)
def test_an_unknown_key_is_refused_and_not_recorded(run, command, settings, keys):
    ids, is_recorded = run(command, settings, keys)
    assert ("ssh-host-key-unknown" in ids, is_recorded) == (True, False)


def test_a_key_is_recorded_where_the_user_is_not_strict_and_then_passes(run):
    assert run("precheck", "Host other\nStrictHostKeyChecking yes") == ({"ssh-key-refused"}, True)
    assert run("trust", "StrictHostKeyChecking yes") == ({"ssh-password-missing"}, True)


def test_a_jump_host_has_its_own_setting(run):
    assert run("precheck", "Host gate\nStrictHostKeyChecking yes", "SSH_JUMP=gate") == ({"node-unreachable"}, False)
    assert run("precheck", "Host m1\nStrictHostKeyChecking yes", "SSH_JUMP=gate")[1]
