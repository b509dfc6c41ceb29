"""Checks that the release of Kubernetes, with its etcd, is one to build on."""

import datetime
from collections.abc import Iterator

from provision import catalogue, features
from provision.catalogue import Release
from provision.cluster.plugins.module_utils.core.system import version_of
from provision.findings import Finding
from provision.model.checks import check, finding
from provision.model.desired import Desired
from provision.model.snapshot import Snapshot
from provision.resolve import releases
from provision.resolve.recommendation import limited_vendors, recommend


def _is_chosen_for_a_fleet(fleet: Snapshot, desired: Desired) -> bool:
    """Whether provision chose the release itself, for a new cluster whose servers it all sees."""
    return not desired.config.local and releases.is_founding(fleet) and releases.is_our_choice(desired.config, fleet)


def _newest_patch(release: Release) -> Release:
    """Return the newest release of the same minor that the catalogue knows."""
    return catalogue.release(f"1.{release.minor}") or release


def _how_to_choose_a_newer(desired: Desired, today: datetime.date) -> str:
    vendors = {vendor for hardware in desired.hardware.values() if (vendor := features.vendor_of(hardware))}
    recommended = recommend(vendors, today)
    cautions = [
        f"If it may get {vendor.title} {vendor.noun}s, set K8S_VERSION=1.{limit.minor}."
        for vendor, limit in limited_vendors(recommended)
    ]
    return " ".join([f"For a new cluster, set K8S_VERSION=1.{recommended.minor}.", *cautions])


@check("kubernetes-end-of-life")
def end_of_life(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    release, today = desired.release, datetime.date.today()
    if release.end_of_life >= today:
        return
    message = f"Kubernetes 1.{release.minor} has had no security fixes since {release.end_of_life:%Y-%m}."
    # The newest that every vendor supports may be past its date too, and then there is nothing to advise.
    has_a_better = release.minor < version_of(catalogue.table("kubernetes")["recommended"])[1]
    if _is_chosen_for_a_fleet(fleet, desired):
        message += " It is the newest that these servers and their accelerators' add-ons support."
        yield finding("warning", message, "Keep the API server off untrusted networks, and upgrade when they allow it.")
    elif has_a_better:
        yield finding("warning", message, _how_to_choose_a_newer(desired, today))


@check("kubernetes-version-chosen")
def chosen_version(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    if not _is_chosen_for_a_fleet(fleet, desired):
        return
    release = desired.release
    message = f"K8S_VERSION is not set, so the cluster gets {release.version}: the newest that suits these servers."
    cautions = [
        f"If it may get {vendor.title} {vendor.noun}s later, set K8S_VERSION=1.{limit.minor} now: "
        "a cluster cannot go back."
        for vendor, limit in limited_vendors(release)
    ]
    yield finding("info", message, " ".join(cautions) or "Nothing, or set K8S_VERSION.")


@check("etcd-unsound")
def unsound_etcd(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    release, running = desired.release, fleet.running
    if releases.is_founding(fleet):
        if not catalogue.is_sound_etcd(release.etcd):
            message = f"The bundle's only etcd is {release.etcd}, which can corrupt the cluster's data in a crash."
            fix = f"Make the bundle again with `provision bundle create`, which adds {release.on_sound_etcd().etcd}."
            yield finding("error", message, f"{fix} To accept the risk, give --skip-check etcd-unsound.")
    elif running and not catalogue.is_sound_etcd(running.etcd):
        message = f"The cluster runs etcd {running.etcd}, which can corrupt its data in a crash."
        fix = f"Set K8S_VERSION={_newest_patch(release).version}, and run `provision upgrade`."
        yield finding("warning", message, fix)


@check("kubernetes-patch-unknown")
def unknown_patch(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    release = desired.release
    known = _newest_patch(release)
    if releases.is_founding(fleet) and version_of(release.version) > version_of(known.version):
        yield finding(
            "info",
            f"Kubernetes {release.version} is newer than this provision, so the etcd and CoreDNS of {known.version} "
            "were tested. If kubeadm names others, the nodes pull those.",
            "Nothing, unless your registry holds only chosen images: then see `kubeadm config images list`.",
        )
