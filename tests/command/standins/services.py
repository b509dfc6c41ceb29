"""A stand-in for systemd. A service starts with the command and environment that its unit files give."""

import time
from dataclasses import dataclass

from provision.cluster.plugins.module_utils.linux import systemd
from tests.command.standins import not_simulated
from tests.command.standins.programs import Exit, options, program

#: By service: what its daemon does as it starts, and when it is told to reload.
ON_START, ON_RELOAD = {}, {}


@dataclass
class Service:
    enabled: bool = False
    pid: int = 0
    started: float = 0
    program: str = ""
    #: How often it has been started.
    starts: int = 0


def _unit_file(node, name):
    file = name if name.endswith(".timer") else f"{name}.service"
    paths = (f"{folder}/{file}" for folder in reversed(systemd.UNIT_FOLDERS))
    return next((path for path in paths if path in node.disk), "")


def stop(node, name):
    service = node.service(name)
    node.disk.remove(f"/proc/{service.pid}")
    service.pid = 0


def start(node, name):
    """This must run on the node, since the product's own reader of unit files is used."""
    if not _unit_file(node, name):
        raise Exit(f"Failed to start {name}.service: Unit {name}.service not found.", 5)
    if name.endswith(".timer"):
        # It never fires: a test runs the job itself.
        node.service(name).pid = node.service(name).pid or node.new_pid()
        return
    stop(node, name)
    command, environment = systemd.next_start({"name": name, "file": ""})
    service = node.service(name)
    service.pid, service.program, service.started = node.new_pid(), command[0], node.disk.tick()
    service.starts += 1
    node.disk.write(f"/proc/{service.pid}/cmdline", "".join(f"{word}\0" for word in command))
    node.disk.write(f"/proc/{service.pid}/environ", "".join(f"{key}={value}\0" for key, value in environment.items()))
    unlimited = systemd.settings({"name": name, "file": ""}, {}).last("Service.LimitMEMLOCK")
    node.disk.write(f"/proc/{service.pid}/limits", "" if unlimited else "Max locked memory 8388608 8388608 bytes\n")
    if name in ON_START:
        ON_START[name](node)


def _show(node, name):
    service, path = node.services.get(name, Service()), _unit_file(node, name)
    began = time.monotonic() - (time.time() - service.started) if service.pid else 0
    drop_ins = [one for folder in systemd.UNIT_FOLDERS for one in node.disk.glob(f"{folder}/{name}.service.d/*")]
    shown = {
        "LoadState": "loaded" if path else "not-found",
        "ActiveState": "active" if service.pid else "inactive",
        "UnitFileState": "enabled" if service.enabled and path else "disabled",
        "MainPID": service.pid,
        "FragmentPath": path,
        "ExecMainStartTimestampMonotonic": int(began * 1e6),
        # It never needs a reload.
        "DropInPaths": " ".join(drop_ins),
    }
    return "\n".join(f"{key}={value}" for key, value in shown.items())


@program("systemctl")
def _systemctl(node, arguments, stdin):
    given, (verb, *units) = options(arguments)
    names = [unit.removesuffix(".service") for unit in units]
    if verb == "show":
        return "\n\n".join(_show(node, name) for name in names)
    if verb in ("show-environment", "daemon-reload", "reset-failed"):
        return ""
    for name in names:
        if verb in ("enable", "disable"):
            node.service(name).enabled = verb == "enable"
        elif verb in ("start", "restart"):
            start(node, name)
        elif verb == "kill" and name in ON_RELOAD:
            ON_RELOAD[name](node)
        elif verb != "stop":
            not_simulated(f"systemctl {arguments}")
        if verb == "stop" or (verb == "disable" and "now" in given):
            stop(node, name)
    node.world.settle()
    return ""
