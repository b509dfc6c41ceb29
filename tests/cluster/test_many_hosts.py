"""A run locks and changes a thousand light hosts, with 1,024 open files and through a jump host with MaxStartups 10.

`FLEET_HOSTS=120` is quicker, and still has hosts of both kinds: those that stay connected, and those with a lease.
"""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from lab import fleet, nodes
from lab.cache import CHECKOUT, sh
from lab.network import NAMESPACE, PROXY, RUN, WORK, inside
from provision.cluster.plugins.module_utils.core import run_lock
from tests.support import configure, errors, eventually, finish, lab, start

COUNT = int(os.environ.get("FLEET_HOSTS", fleet.MOST))
LAST = fleet.address(COUNT - 1)


@pytest.fixture(scope="module", autouse=True)
def hosts():
    lab("fleet", str(COUNT))
    configure(SSH_JUMP=f"root@{fleet.GATEWAY}:{fleet.JUMP_PORT}", HTTPS_PROXY=PROXY)
    yield
    lab("down")


def begin(config=WORK / "env.conf"):
    line = f"--nofile=1024:1024 {sys.executable} {Path(__file__).with_name('proxy_everywhere.py')}"
    return start(line, config, "prlimit", PYTHONPATH=str(CHECKOUT))


def succeeds_on_the_last(script):
    command = inside("ssh", "-i", WORK / "id_ed25519", "-oStrictHostKeyChecking=accept-new", f"root@{LAST}", script)
    return subprocess.run(command, env=nodes.environment(), capture_output=True).returncode == 0


def leases():
    """Count the hosts that have one, through the root folders of their sshds."""
    first = (RUN / "fleet.pid").read_text()
    (keeper,) = Path(f"/proc/{first}/task/{first}/children").read_text().split()
    servers = Path(f"/proc/{keeper}/task/{keeper}/children").read_text().split()
    return sum(os.path.exists(f"/proc/{server}/root{run_lock.LEASE}") for server in servers)


def ssh_processes():
    processes = ",".join(sh("ip", "netns", "pids", NAMESPACE).split())
    return sh("ps", "-o", "comm=", "-p", processes).split().count("ssh")


def test_trust_keeps_no_connection_open():
    trusted = finish(start("--nofile=400:400 provision trust", configure("direct.conf", SSH_JUMP=None), "prlimit"))
    assert len(trusted.expect(0).document["host_keys"]) == COUNT


def test_an_interrupted_run_leaves_no_lease():
    run = begin()
    eventually(lambda: leases() > 5)
    run.send_signal(signal.SIGINT)
    assert (errors(finish(run)), leases()) == ([("", "interrupted")], 0)


def test_every_host_is_locked_and_changed_with_few_connections():
    most, rival = 0, None
    with ThreadPoolExecutor() as pool:
        run = pool.submit(finish, begin())
        while not run.done():
            most = max(most, ssh_processes())
            if not rival and succeeds_on_the_last(f"test -e {run_lock.LEASE}"):
                rival = finish(begin(configure("rival.conf", MASTERS=LAST, WORKERS=None)))
            time.sleep(2)
    done = run.result().expect(0)
    print(f"{COUNT} hosts: {done.document['seconds']} s, at most {most} ssh processes, {done.document['phases']}")
    assert [node["outcome"] for node in done.document["nodes"]] == ["changed"] * COUNT
    assert [id for _, id in errors(rival)] == ["node-locked"]
    assert most < 500 and "MaxStartups" not in (RUN / "fleet.log").read_text()
    assert succeeds_on_the_last(f"grep -q {PROXY} /etc/provision/containerd.env") and leases() == 0
