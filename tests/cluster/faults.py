"""Real faults for `doctor` to find. Each lasts as long as its block."""

import base64
import contextlib

import yaml

from lab.network import PROXY, address
from tests.cluster.workloads import created, field, item, reach
from tests.support import eventually, kubectl, lab, on

API_SERVER = "/etc/kubernetes/manifests/kube-apiserver.yaml"
LAB_AUTHORITY = "/usr/local/share/ca-certificates/lab.crt"
HAMI = "hami-scheduler -n kube-system"


@contextlib.contextmanager
def shell(node, cause, undo):
    try:
        on(node, cause)
        yield
    finally:
        on(node, undo)


def edited(node, path, cause):
    kept = f"/root/kept{path.replace('/', '-')}"
    return shell(node, f"cp -p {path} {kept}; {cause}", f"cat {kept} > {path}")


def rejected(node, rule):
    return shell(node, f"iptables -I {rule}", f"iptables -D {rule}")


@contextlib.contextmanager
def nouveau(node):
    """On a node that has no accelerators."""
    try:
        lab("equip", node, "nvidia", "--no-driver")
        on(node, "for gpu in /sys/bus/pci/devices/*; do ln -s ../../drivers/nouveau $gpu/driver; done")
        yield
    finally:
        lab("equip", node, "cpu")


def webhook_with_another_authority():
    service = {"namespace": "kube-system", "name": "hami-scheduler"}
    authority = base64.b64encode(on("m1", f"cat {LAB_AUTHORITY}").encode()).decode()
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["podtemplates"]}
    hook = {"name": "policy.example.com", "clientConfig": {"service": service, "caBundle": authority}, "rules": [rule]}
    hook |= {"sideEffects": "None", "admissionReviewVersions": ["v1"]}
    return created(item("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "policy", webhooks=[hook]))


def for_a_person():
    """Those that `apply` leaves alone, by node and id. None affects another."""
    flags, kubeconfig = "/run/lab-hardware", "/etc/kubernetes/kubelet.conf"
    holder = "systemd-run --unit=training sleep 999; echo 0 $(systemctl show --value -p MainPID training) train"
    new_calls = f"-s {address('w1')} -p tcp --dport 6443 -m conntrack --ctstate NEW"
    foreign = f'sed -i "s|authority-data: .*|authority-data: $(base64 -w0 {LAB_AUTHORITY})|" {kubeconfig}'
    return {
        (None, "webhook-certificate-stale"): webhook_with_another_authority(),
        ("m1", "nouveau-loaded"): nouveau("m1"),
        ("w1", "ascend-dcmi-permissions"): shell("w1", "chmod g+w /usr/local/dcmi", "chmod g-w /usr/local/dcmi"),
        ("w1", "ascend-device-busy"): shell(
            "w1", f"{holder} > {flags}/processes", f"rm {flags}/processes; systemctl stop training"
        ),
        ("w1", "docker-daemon-json-invalid"): shell(
            "w1",
            """mkdir -p /etc/docker; echo '{"debug": true,}' > /etc/docker/daemon.json""",
            "rm /etc/docker/daemon.json",
        ),
        ("w1", "firewall-blocks-cluster"): rejected(
            "m1", f"INPUT {new_calls} -j REJECT --reject-with icmp-host-prohibited"
        ),
        ("w2", "nvidia-driver-library-mismatch"): shell("w2", f"touch {flags}/mismatch", f"rm {flags}/mismatch"),
        ("w2", "coredns-loop"): edited("w2", "/etc/resolv.conf", "echo nameserver 127.0.0.53 > /etc/resolv.conf"),
        ("w2", "kubeadm-leftover-state"): edited("w2", kubeconfig, foreign),
    }


def _hami_endpoints():
    return field(f"endpoints {HAMI}", ".subsets[*].addresses[*].ip")


def blocked_path_to_hami():
    """Only by way of its Service, so that kubelet's probes pass and the pod stays Ready."""
    service = field(f"service {HAMI}", ".spec.clusterIP")
    return rejected("m1", f"OUTPUT -p tcp -m conntrack --ctorigdst {service} -j REJECT --reject-with tcp-reset")


@contextlib.contextmanager
def hami_without_endpoint():
    """Its pod has to go: the API server would keep an open connection to one that is only unselected."""
    try:
        kubectl(f"scale deployment {HAMI} --replicas=0")
        eventually(lambda: not _hami_endpoints())
        yield
    finally:
        kubectl(f"scale deployment {HAMI} --replicas=1")
        eventually(_hami_endpoints)


def _replace_api_server(manifest):
    """The old one is killed, since it would wait half a minute for its watches."""
    mirror = "pod kube-apiserver-m1 -n kube-system"
    old = field(mirror, ".status.containerStatuses[0].containerID")
    kill = f"ctr -n k8s.io tasks kill -s KILL {old.removeprefix('containerd://')} || true"
    on("m1", f"cat > /root/next.yaml; mv /root/next.yaml {API_SERVER}; sleep 1; {kill}", manifest)
    eventually(lambda: field(mirror, ".status.containerStatuses[0].containerID") not in ("", old))
    # A new one takes itself out of its Service until it is ready, and the GPU worker's plugin calls that Service.
    eventually(lambda: field("endpoints kubernetes", ".subsets[*].addresses[*].ip"))
    as_kubelet = "kubectl --kubeconfig=/etc/kubernetes/kubelet.conf"
    eventually(lambda: on("w2", f"{as_kubelet} --server=https://10.96.0.1 get --raw /readyz"))


@contextlib.contextmanager
def leaked_proxy():
    """As kubeadm copies it from a shell whose NO_PROXY has the cluster's ranges, and not `.svc`."""
    original = on("m1", f"cat {API_SERVER}") + "\n"
    manifest = yaml.safe_load(original)
    variables = {"HTTPS_PROXY": PROXY, "NO_PROXY": "198.51.100.0/24,10.96.0.0/12,192.168.0.0/16"}
    manifest["spec"]["containers"][0]["env"] += [{"name": name, "value": value} for name, value in variables.items()]
    try:
        _replace_api_server(yaml.safe_dump(manifest))
        reach("pod kube-apiserver-m1 -n kube-system", ".spec.containers[0].env", "HTTPS_PROXY")
        eventually(_hami_endpoints)
        yield
    finally:
        _replace_api_server(original)
