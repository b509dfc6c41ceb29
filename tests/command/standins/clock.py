"""Stand-ins for a node's clock, and for chronyc as version 4.3 prints its reports."""

import re
import time
from dataclasses import dataclass

from provision.cluster.plugins.module_utils.host.time_sync import CONFIG, SERVICE
from tests.command.standins import guard, not_simulated
from tests.command.standins.programs import Exit, program

#: The one time server outside the cluster that answers.
SITE_SERVER = "198.51.100.1"


@dataclass
class Clock:
    #: Something of the operator's keeps it right.
    is_kept: bool = True
    #: The seconds by which it is behind.
    behind: float = 0
    steps: int = 0


def now():
    return time.time() - guard.current().clock.behind


def _settings(node):
    return node.disk.read(CONFIG) if node.runs(SERVICE) else ""


def _source(node):
    def answers(address):
        other = node.world.at(address)
        return address == SITE_SERVER or bool(other and other.is_on and "\nallow " in _settings(other))

    return next(filter(answers, re.findall(r"(?m)^server (\S+)", _settings(node))), None)


def kernel_is_synchronised():
    node = guard.current()
    return node.clock.is_kept or bool(_source(node))


@program("chronyc")
def _chronyc(node, arguments, stdin):
    if not node.runs(SERVICE):
        raise Exit("", printed="506 Cannot talk to daemon\n")
    source = _source(node)
    match [word for word in arguments if word != "-n"]:
        case ["-c", "tracking"] if source:
            reference = "".join(f"{int(part):02X}" for part in source.split("."))
            return f"{reference},{source},11,1798761600.1,{node.clock.behind:.9f},0,0,0,0,0,0,0,64.0,Normal\n"
        case ["-c", "tracking"]:
            return "00000000,,0,0.000000000,0.000000000,0,0,0,0,0,1.0,1.0,0.0,Not synchronised\n"
        case ["tracking"] | ["sources"]:
            return ""
        case ["makestep"]:
            node.clock.steps += 1
            node.clock.behind = 0 if source else node.clock.behind
            return "200 OK\n"
    return not_simulated(f"chronyc {arguments}")
