"""Is the release of Kubernetes, with its etcd, one to build on?"""

import datetime
from collections.abc import Iterator

from provision import catalogue
from provision.checks.registry import check, found
from provision.cluster.plugins.module_utils.system import version_of
from provision.desired import Desired
from provision.findings import Finding
from provision.recommendation import recommend
from provision.resolve import releases
from provision.snapshot import Snapshot


@check("kubernetes-end-of-life")
def end_of_life(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    release, today = desired.release, datetime.date.today()
    # The newest that both vendors support may be past its date too.
    is_behind = release.minor < version_of(catalogue.table("kubernetes")["recommended"])[1]
    if is_behind and release.end_of_life < today:
        better, for_npus = recommend(bool(desired.stack.npus), today), recommend(True, today)
        other = f". If it may get Ascend NPUs, set K8S_VERSION=1.{for_npus.minor}" if better != for_npus else ""
        message = f"Kubernetes 1.{release.minor} has had no security fixes since {release.end_of_life:%Y-%m}."
        yield found("warning", message, f"For a new cluster, set K8S_VERSION=1.{better.minor}{other}.")


@check("etcd-unsound")
def unsound_etcd(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    release, running = desired.release, fleet.running
    if releases.is_founding(fleet):
        if not catalogue.is_sound_etcd(release.etcd):
            message = f"The bundle's only etcd is {release.etcd}, which can corrupt the cluster's data in a crash."
            fix = f"Make the bundle again with `provision bundle create`, which adds {release.on_sound_etcd().etcd}."
            yield found("error", message, f"{fix} To accept the risk, give --skip-check etcd-unsound.")
    elif running and not catalogue.is_sound_etcd(running.etcd):
        message = f"The cluster runs etcd {running.etcd}, which can corrupt its data in a crash."
        newest = catalogue.release(f"1.{release.minor}") or release
        yield found("warning", message, f"Set K8S_VERSION={newest.version}, and run `provision upgrade`.")


@check("kubernetes-patch-unknown")
def unknown_patch(fleet: Snapshot, desired: Desired) -> Iterator[Finding]:
    release = desired.release
    known = catalogue.release(f"1.{release.minor}") or release
    if releases.is_founding(fleet) and version_of(release.version) > version_of(known.version):
        yield found(
            "info",
            f"Kubernetes {release.version} is newer than this provision, so the etcd and CoreDNS of {known.version} "
            "were tested. If kubeadm names others, the nodes pull those.",
            "Nothing, unless your registry holds only chosen images: then see `kubeadm config images list`.",
        )
