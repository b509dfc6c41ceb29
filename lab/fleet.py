"""Many light hosts for the benchmark: an sshd each, in its own network namespace, shut in a read-only node image.

They share this machine's kernel, so they have no right to change it. They are fit only for looks, for locks, and for
the role `proxy`, whose folders are in memory.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

from lab import hub, nodes
from lab.cache import LabError, cached, sh
from lab.disk import disk
from lab.network import RUN, WORK

MOST = 1000
#: The hub's address on the fleet's own network, which is from the range for benchmarks. It also has a jump host.
GATEWAY, JUMP_PORT = "198.18.255.254", 2222
_GATEWAYS_MAC = "02:00:00:01:ff:ff"
_IN_A_BLOCK = 250
_WRITABLE = ("etc/provision", "etc/systemd/system", "var/lib/provision")
_RIGHTS = "-all,+chown,+dac_override,+kill,+setgid,+setuid,+net_bind_service,+net_raw,+sys_chroot"
# The table of learned neighbours is the whole kernel's, and too small for a fleet. So the entries here are fixed.
_NETWORK = f"""
until ip link show enp1s0 >/dev/null 2>&1; do sleep 0.2; done
hostname "$2"
ip -batch - <<END
link set lo up
link set enp1s0 addrgenmode none
address add $3/16 dev enp1s0
link set enp1s0 up
neighbour add {GATEWAY} lladdr {_GATEWAYS_MAC} dev enp1s0
route add default via {GATEWAY}
END
"""
_SSHD = f"""
mount --bind "$1" "$1"; mount -o remount,bind,ro "$1"; cd "$1"
mount -t proc -o ro proc proc; mount -t sysfs -o ro sysfs sys
for folder in dev run tmp; do mount -t tmpfs -o size=32m,mode=1777 tmpfs $folder; done
for folder in {" ".join(_WRITABLE)}; do mount -t tmpfs -o size=1m,mode=755 tmpfs $folder; done
for name in null zero random urandom; do touch dev/$name; mount --bind /dev/$name dev/$name; done
chmod 755 run; mkdir -p run/sshd run/systemd/system
shift 3
exec setpriv --no-new-privs --bounding-set={_RIGHTS} chroot . /usr/sbin/sshd -D -e -o UsePAM=no "$@"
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
        for folder in _WRITABLE:
            (out / folder).mkdir(exist_ok=True)

    return cached("fleet", [str(disk()), _SYSTEMCTL, *_WRITABLE], build)


def address(number: int) -> str:
    return f"198.18.{number // _IN_A_BLOCK}.{number % _IN_A_BLOCK + 1}"


def lists(count: int) -> str:
    """Return the lines of env.conf that list the first hosts."""
    ends = [(max(first, 1), min(first + _IN_A_BLOCK, count) - 1) for first in range(0, count, _IN_A_BLOCK)]
    return f"MASTERS={address(0)}\nWORKERS={','.join(f'{address(first)}-{address(last)}' for first, last in ends)}\n"


def _ip(*lines: str) -> None:
    subprocess.run(["ip", "-batch", "-"], input="\n".join(lines), text=True, check=True)


def _start_host(number: int, root: Path) -> None:
    name, mac = f"f{number + 1}", f"02:00:00:01:{number >> 8:02x}:{number & 255:02x}"
    script = ["sh", "-ec", _NETWORK + _SSHD, "host", str(root), name, address(number)]
    host = subprocess.Popen(["unshare", "--net", "--mount", "--uts", *script])
    while Path(f"/proc/{host.pid}/ns/net").readlink() == Path("/proc/self/ns/net").readlink():
        time.sleep(0.005)
    _ip(
        f"link add {name} type veth peer name enp1s0 address {mac} netns {host.pid}",
        f"link set {name} addrgenmode none",
        f"link set {name} master fleet up",
        f"neighbour add {address(number)} lladdr {mac} dev fleet",
    )


def _start_jump_host(root: Path) -> None:
    """It turns away every connection that comes while ten have not logged in."""
    options = [f"-oListenAddress={GATEWAY}:{JUMP_PORT}", "-oMaxStartups=10"]
    subprocess.Popen(["unshare", "--mount", "sh", "-ec", _SSHD, "host", str(root), "", "", *options])


def _serve(count: int) -> None:
    """As process 1 of the hosts, which all end with it."""
    _ip(
        f"link add fleet address {_GATEWAYS_MAC} type bridge",
        f"address add {GATEWAY}/16 dev fleet",
        "link set fleet up",
    )
    root = _root()
    _start_jump_host(root)
    for number in range(count):
        _start_host(number, root)
    while True:
        # It must also reap the processes that an ended SSH session leaves.
        os.wait()


def up(count: int) -> None:
    """The first is the master in .lab/env.conf."""
    if not 1 < count <= MOST:
        raise LabError(f"a fleet has 2 to {MOST} hosts")
    _root()
    nodes.up(nodes.Layout("1.34", 0, []))
    apart = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]
    hub.spawn("fleet", *apart, sys.executable, "-m", "lab.fleet", str(count))
    log, deadline = RUN / "fleet.log", time.monotonic() + 120 + count
    while log.read_text().count("listening on 0.0.0.0") < count:
        if time.monotonic() > deadline:
            raise LabError(f"the fleet did not start:\n{log.read_text()[-2000:]}")
        time.sleep(0.2)
    with (WORK / "env.conf").open() as stream:
        kept = [line for line in stream if not line.startswith(("MASTERS=", "WORKERS="))]
    (WORK / "env.conf").write_text("".join([lists(count), *kept]))


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
