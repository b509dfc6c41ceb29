"""Declares the settings that add-ons share. Each add-on's module extends one of these as its own `Settings`."""

from ...module_utils.core.installers import Download, Route
from ...module_utils.core.typed import NotRequired
from ...module_utils.kube.addons import model

#: Whole proxy URLs with their logins, by variable. They travel apart from the settings, to stay out of logs.
Logins = dict[str, str]


class AddonSettings(model.Settings):
    """What every add-on has. Its `name` selects its module: "gpu-plugin" is built by gpu_plugin.py."""

    #: The folder of ADDON_PATCHES, or empty.
    patches: NotRequired[str]
    #: The upstream files that it is made from: one, or a list. An empty list removes the add-on.
    manifest: NotRequired[Download]
    manifests: NotRequired[list[Download]]


class UpstreamSettings(AddonSettings, Route):
    """What an add-on has that is made from upstream files."""

    #: The reference to use for each image, by the last part of its name in those files.
    images: dict[str, str]
