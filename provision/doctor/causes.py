"""The faults of a node that can lie beneath many symptoms, and the words by which a symptom gives each away.

Each also occurs on a node that works. So it explains only a symptom on that node whose own words bear it out.
"""

import re

from provision.doctor.signs import Sign, Suspect, on

#: From the bottom up.
_TELLING_WORDS = {
    "inotify-exhausted": r"inotify|fsnotify|too many open files",
    "host-limit-reached": r"too many open files|resource temporarily unavailable|cannot allocate|quota exceeded",
    "folder-full": r"no space left",
    "folder-unusable": r"read-only file system|not a directory|is a directory|too many levels",
    "file-immutable": r"operation not permitted",
    "mount-unfit": r"permission denied|overlay|d_type|not a shared mount",
    "cgroup-controller-missing": r"cgroup",
    "kernel-module-unavailable": r"modprobe|module|ipset|iptables",
    "localhost-unresolved": r"lookup localhost",
    "port-in-use": r"address already in use",
    "runtime-program-unusable": r"runc|shim|runtime.*(not found|no such file)|OCI runtime",
    "runtime-file-missing": r"no such file|not found",
    "runtime-flag-invalid": r"unknown flag|flag provided but not defined",
    "runtime-limit-low": r"too many open files|resource temporarily unavailable|failed to create new OS thread",
    "cri-plugin-failed": r"\bCRI\b|RuntimeService|container runtime",
    "kubelet-flag-refused": r"flag|feature gate|label|no such file",
    "kubelet-flag-conflict": r"no such file|flag|node.?IP|runtime",
    "kubelet-program-foreign": r"flag|no kind|is registered",
    "kubelet-proxy-inherited": r"proxyconnect",
}
_SYMPTOMS = ("service-failed", "runtime-unresponsive", "cri-plugin-failed", "node-not-ready")
#: A pod's own log may say anything. Only what the runtime says of a pod tells of its node.
_FROM_THE_RUNTIME = r"OCI runtime|sandbox|failed to create (containerd task|shim)"


def borne_out_by(sign: Sign) -> list[Suspect]:
    """Return the faults of its node that a sign's words point to."""
    text = f"{sign.message} {sign.evidence}"
    is_symptom = re.search(_FROM_THE_RUNTIME, text) if sign.pod else sign.id in _SYMPTOMS
    if not (sign.node and is_symptom):
        return []
    return on(sign.node, [id for id, words in _TELLING_WORDS.items() if re.search(words, text, re.I)])
