"""How the controller fetches the files that a role needs."""

from provision.cluster.plugins.module_utils.core.concern import BaseSettings
from provision.cluster.plugins.module_utils.core.installers import Route
from provision.config import Config
from provision.supply import proxies


class RoleRoute(Route, BaseSettings):
    """The settings of a role that needs nothing but its files."""


def ca_bundle(config: Config) -> str:
    """Return the site's certificate authorities, as PEM text."""
    return config.ca_bundle.read_text(encoding="ascii", errors="ignore") if config.ca_bundle else ""


def download_route(config: Config) -> RoleRoute:
    return {
        "cache": str(config.path.parent / ".provision/downloads"),
        "proxy": proxies.configured(config)[0],
        "ca_bundle": ca_bundle(config),
        "bundle": str(config.bundle or ""),
    }
