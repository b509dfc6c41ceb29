"""`provision init`."""

import os

from provision import catalogue
from provision.cluster.plugins.module_utils import membership, network
from provision.config import render_template
from provision.findings import UsageError
from provision.options import Options
from provision.outcome import Outcome
from provision.snapshot import Running
from provision.workspace import write_private


def _own_address() -> str:
    """That of the link with the default route, else the first."""
    found = network.observe({})
    preferred = [route["link"] for route in found["routes"] if route["to"] == "default"]
    links = sorted(found["links"], key=lambda link: link["name"] not in preferred)
    return next((own.split("/")[0] for link in links if link["name"] != "lo" for own in link["addresses"]), "")


def _version() -> str:
    running = os.geteuid() == 0 and Running.from_static_pods(membership.observe()["static_pods"])
    release = catalogue.release(running.version if running else catalogue.table("kubernetes")["recommended"])
    return release.version if release else ""


def init(options: Options, outcome: Outcome) -> None:
    values = {"HOST_IP": _own_address(), "K8S_VERSION": _version()}
    values |= {
        key: os.environ.get(key.lower()) or os.environ.get(key, "") for key in ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    }
    try:
        write_private(options.config, render_template({key: value for key, value in values.items() if value}))
    except FileExistsError:
        message = f"{options.config} exists already, and is left as it is."
        raise UsageError.of(message, "Edit it, or name another file with -c.") from None
    outcome.next.append(f"Wrote {options.config}. For several servers, set MASTERS and WORKERS in it.")
    outcome.next.append("Next: provision precheck")
