"""Stand-ins for the packages of NVIDIA's driver, under their real names and split as their makers split them."""

from pathlib import Path

from lab.cache import LAB

_TOOL = {"DEBIAN/postinst": LAB / "hardware/nvidia-driver.postinst"}
_FABRIC = {"usr/lib/systemd/system/nvidia-fabricmanager.service": LAB / "hardware/nvidia-fabricmanager.service"}
UBUNTU, DEBIAN = "580.178.04", "535.261.03"

#: Each package's name, version, files and dependencies.
PACKAGES: list[tuple[str, str, dict[str, Path], str]] = [
    # Ubuntu's. The headless driver comes without nvidia-smi.
    ("nvidia-driver-580-server", UBUNTU, {}, "nvidia-utils-580-server, libnvidia-compute-580-server"),
    ("nvidia-headless-580-server", UBUNTU, {}, "libnvidia-compute-580-server"),
    ("nvidia-utils-580-server", UBUNTU, _TOOL, "libnvidia-compute-580-server"),
    ("libnvidia-compute-580-server", UBUNTU, {}, "libc6"),
    ("nvidia-fabricmanager-580", UBUNTU, _FABRIC, "libc6"),
    # Debian 12's. The driver brings neither nvidia-smi nor CUDA's library, and no fabric manager fits it.
    ("nvidia-driver", DEBIAN, {}, "nvidia-kernel-dkms"),
    ("nvidia-kernel-dkms", DEBIAN, {}, "libc6"),
    ("nvidia-smi", DEBIAN, _TOOL, "libc6"),
    ("libcuda1", DEBIAN, {}, "libc6"),
    # NVIDIA's own repository, where one name serves every branch from 580.
    ("nvidia-fabricmanager", UBUNTU, _FABRIC, "libc6"),
    ("nvidia-fabricmanager", "590.48.01", _FABRIC, "libc6"),
    ("nvlsm", "2025.06.6", {}, "libc6"),
    ("infiniband-diags", "44.0", {}, "libc6"),
]
