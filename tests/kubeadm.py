"""Has a real kubeadm read our configuration."""

from lab import programs
from lab.cache import sh
from provision import catalogue
from provision.cluster.plugins.module_utils.kubeadm import kubeadm, kubeadm_documents
from provision.model.registries import Repository

HOMES = ["registry.k8s.io", "registry.cn-hangzhou.aliyuncs.com/google_containers", "m.daocloud.io/registry.k8s.io"]
JOIN = (
    f"kubeadm join 198.51.100.11:6443 --token abcdef.0123456789abcdef --discovery-token-ca-cert-hash sha256:{'0' * 64}"
)


def accepts(version, home, runtime, folder):
    """It also has to agree with the catalogue about the images."""
    release, repository, program = catalogue.release(version), Repository.at(home), programs.kubeadm(version)
    want = {"version": version, "name": "m1", "address": "198.51.100.11", "runtime": runtime, "ignore_preflight": []}
    want |= {"pod_cidr": "10.244.0.0/16", "service_cidr": "10.96.0.0/12", "join_line": JOIN}
    want |= {"image_repository": repository.kubernetes, "dns_repository": repository.dns}
    for name, documents in (("join", kubeadm_documents.for_join(want)), ("init", kubeadm_documents.for_init(want))):
        (folder / name).write_text(kubeadm.render(documents))
        # An unknown field is only a warning, on standard error.
        printed = sh("sh", "-c", '"$0" config migrate --old-config "$1" 2>&1', program, folder / name)
        assert "unknown field" not in printed
        assert documents[0]["nodeRegistration"]["criSocket"] in printed
    listed = sh(program, "config", "images", "list", "--config", folder / "init")
    assert sorted(listed.split()) == sorted(repository.images(release).values())
