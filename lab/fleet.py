"""Many light hosts for the benchmark: an sshd each, in its own network namespace, shut in a read-only node image.

They share this machine's kernel, so they have no right to change it, and are fit only for commands that look.
"""

import subprocess
import sys
import time
from pathlib import Path

from lab import hub, nodes
from lab.cache import LabError, cached, sh
from lab.disk import disk
from lab.network import HUB, RUN, WORK

FIRST, MOST = 101, 150
_RIGHTS = "-all,+chown,+dac_override,+kill,+setgid,+setuid,+net_bind_service,+net_raw,+sys_chroot"
_HOST = f"""
until ip link show enp1s0 >/dev/null 2>&1; do sleep 0.2; done
hostname "$2"
ip link set lo up; ip address add "$3/24" dev enp1s0; ip link set enp1s0 up; ip route add default via {HUB}
mount --bind "$1" "$1"; mount -o remount,bind,ro "$1"; cd "$1"
mount -t proc -o ro proc proc; mount -t sysfs -o ro sysfs sys
for folder in dev run tmp; do mount -t tmpfs -o size=32m,mode=1777 tmpfs $folder; done
for name in null zero random urandom; do touch dev/$name; mount --bind /dev/$name dev/$name; done
chmod 755 run; mkdir -p run/sshd run/systemd/system
exec setpriv --no-new-privs --bounding-set={_RIGHTS} chroot . /usr/sbin/sshd -D -e -o UsePAM=no
"""
#: A stand-in, since these hosts run no systemd. It answers as on a server that has none of the units asked about.
_SYSTEMCTL = """#!/bin/sh
case $1 in show) shift ;; show-environment) exit 0 ;; *) echo "not in this stand-in: $1" >&2; exit 1 ;; esac
gap=
for word; do
    case $word in --*) ;; *) printf "${gap}LoadState=not-found\\nActiveState=inactive\\nMainPID=0\\n"; gap='\\n' ;; esac
done
"""


def _root() -> Path:
    def build(out: Path) -> None:
        sh("tar", "-xpf", disk() / "root.tar", "-C", out)
        (out / "usr/bin/systemctl").write_text(_SYSTEMCTL)

    return cached("fleet", [str(disk()), _SYSTEMCTL], build)


def address(number: int) -> str:
    return f"198.51.100.{FIRST + number}"


def _serve(count: int) -> None:
    """As process 1 of the hosts, which all end with it."""
    hosts, root = [], _root()
    for number in range(count):
        name = f"f{number + 1}"
        command = ["unshare", "--net", "--mount", "--uts", "sh", "-ec", _HOST, "host", str(root), name, address(number)]
        hosts.append(subprocess.Popen(command))
        while Path(f"/proc/{hosts[-1].pid}/ns/net").readlink() == Path("/proc/self/ns/net").readlink():
            time.sleep(0.005)
        sh("ip", "link", "add", name, "type", "veth", "peer", "name", "enp1s0", "netns", str(hosts[-1].pid))
        sh("ip", "link", "set", name, "master", "hub", "up")
    for host in hosts:
        host.wait()


def up(count: int) -> None:
    """The first is the master in .lab/env.conf."""
    if not 1 < count <= MOST:
        raise LabError(f"a fleet has 2 to {MOST} hosts")
    _root()
    nodes.up(nodes.Layout("1.34", 0, []))
    apart = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
    hub.spawn("fleet", *apart, sys.executable, "-m", "lab.fleet", str(count))
    log, deadline = RUN / "fleet.log", time.monotonic() + 120
    while log.read_text().count("listening on 0.0.0.0") < count:
        if time.monotonic() > deadline:
            raise LabError(f"the fleet did not start:\n{log.read_text()[-2000:]}")
        time.sleep(0.2)
    with (WORK / "env.conf").open() as stream:
        kept = [line for line in stream if not line.startswith(("MASTERS=", "WORKERS="))]
    lists = [f"MASTERS={address(0)}\n", f"WORKERS={address(1)}-{FIRST + count - 1}\n"]
    (WORK / "env.conf").write_text("".join(lists + kept))


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
