"""Stand-ins for the add-ons' manifests: a few objects with upstream's names, and just what our edits reach for."""

import json


def _item(version, kind, name, **content):
    namespace, _, name = name.rpartition("/")
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": version, "kind": kind, "metadata": metadata, **content}


def _namespace(name):
    return _item("v1", "Namespace", name)


def _config_map(name, data):
    return _item("v1", "ConfigMap", name, data=data)


def _definition(group, version, kind):
    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    spec = {"group": group, "names": names, "scope": "Cluster", "versions": [{"name": version, "served": True}]}
    return _item("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{names['plural']}.{group}", spec=spec)


def _workload(kind, name, image, arguments=(), config_map=None, **pod):
    own = name.partition("/")[2]
    container = {"name": own, "image": f"standin.example/{image}:v0", "args": list(arguments), "volumeMounts": []}
    volumes = [{"name": "settings", "configMap": {"name": config_map}}] if config_map else []
    template = {"metadata": {"labels": {"app": own}}, "spec": {"containers": [container], "volumes": volumes, **pod}}
    return _item("apps/v1", kind, name, spec={"selector": {"matchLabels": {"app": own}}, "template": template})


def calico():
    on_masters = [{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}]
    return [
        *(_definition("crd.projectcalico.org", "v1", kind) for kind in ("IPPool", "BGPPeer", "BGPConfiguration")),
        _config_map("kube-system/calico-config", {"veth_mtu": "0"}),
        _workload("DaemonSet", "kube-system/calico-node", "node"),
        _workload("Deployment", "kube-system/calico-kube-controllers", "kube-controllers", tolerations=on_masters),
    ]


def calico_with_typha():
    objects = calico()
    (daemonset,) = (item for item in objects if item["kind"] == "DaemonSet")
    service = {"name": "FELIX_TYPHAK8SSERVICENAME", "value": "calico-typha"}
    daemonset["spec"]["template"]["spec"]["containers"][0]["env"] = [service]
    return [*objects, _workload("Deployment", "kube-system/calico-typha", "typha", hostNetwork=True)]


def volcano(community):
    settings = {"configurations": [] if community else [{"name": "init-params", "arguments": {}}]}
    name = "volcano-scheduler-configmap"
    return [
        _namespace("volcano-system"),
        _definition("scheduling.volcano.sh", "v1beta1", "Queue"),
        _config_map(f"volcano-system/{name}", {"volcano-scheduler.conf": json.dumps(settings)}),
        _workload("Deployment", "volcano-system/volcano-scheduler", "vc-scheduler", config_map=name),
        _workload("Deployment", "volcano-system/volcano-controllers", "vc-controller-manager"),
        *([_workload("Deployment", "volcano-system/volcano-admission", "vc-webhook-manager")] if community else []),
    ]


def nvidia_plugin():
    return [_workload("DaemonSet", "kube-system/nvidia-device-plugin-daemonset", "k8s-device-plugin")]


def dcgm_exporter():
    """Like upstream's, it names no namespace."""
    daemonset = _workload("DaemonSet", "/dcgm-exporter", "dcgm-exporter")
    pod = daemonset["spec"]["template"]["spec"]
    pod["volumes"].append({"name": "kubelet", "hostPath": {"path": "/var/lib/kubelet/pod-resources"}})
    pod["containers"][0]["resources"] = {"limits": {"memory": "256Mi"}}
    return [daemonset, _item("v1", "Service", "dcgm-exporter", spec={"selector": {"app": "dcgm-exporter"}})]


def rdma_plugin():
    name = "kube-system/rdma-shared-dp-ds"
    return [_workload("DaemonSet", name, "k8s-rdma-shared-dev-plugin", config_map="rdma-devices")]


def hami():
    return [
        _config_map("kube-system/hami-scheduler", {"config.yaml": "{}"}),
        _config_map("kube-system/hami-scheduler-device", {"device-config.yaml": "nvidia: {}"}),
        _config_map("kube-system/hami-device-plugin", {}),
        _workload("Deployment", "kube-system/hami-scheduler", "hami", config_map="hami-scheduler-device"),
        _workload("DaemonSet", "kube-system/hami-device-plugin", "hami", config_map="hami-device-plugin"),
    ]


def local_path():
    data = {"helperPod.yaml": "spec: {containers: [{image: busybox}]}", "config.json": '{"nodePathMap": [{}]}'}
    return [
        _namespace("local-path-storage"),
        _config_map("local-path-storage/local-path-config", data),
        _workload("Deployment", "local-path-storage/local-path-provisioner", "local-path-provisioner"),
        _item("storage.k8s.io/v1", "StorageClass", "local-path", provisioner="rancher.io/local-path"),
    ]


def metrics_server(name):
    """One file of the Kustomize base, which has no labels and no selectors."""
    own = "kube-system/metrics-server"
    deployment = _workload("Deployment", own, "metrics-server")
    del deployment["spec"]["selector"], deployment["spec"]["template"]["metadata"]
    served = {"group": "metrics.k8s.io", "version": "v1beta1"}
    return {
        "apiservice.yaml": [_item("apiregistration.k8s.io/v1", "APIService", "v1beta1.metrics.k8s.io", spec=served)],
        "rbac.yaml": [_item("v1", "ServiceAccount", own)],
        "service.yaml": [_item("v1", "Service", own, spec={"ports": [{"port": 443}]})],
        "deployment.yaml": [deployment],
    }[name]


def mindcluster(stem):
    """One member of a component's zip, by its name less the version. None when there is no stand-in for it."""
    on_npus = {"nodeSelector": {"workerselector": "dls-worker-node"}}
    if stem.startswith("device-plugin"):
        name, arguments = (
            "kube-system/ascend-device-plugin-daemonset",
            [f"-volcanoType={json.dumps('volcano' in stem)}"],
        )
        return [_workload("DaemonSet", name, "ascend-k8sdeviceplugin", arguments, **on_npus)]
    return {
        "volcano": volcano(community=False),
        "clusterd": [_workload("Deployment", "mindx-dl/clusterd", stem)],
        "ascend-operator": [_workload("Deployment", "mindx-dl/ascend-operator-manager", stem)],
        "infer-operator": [_workload("Deployment", "mindx-dl/infer-operator-manager", stem)],
        "noded": [_workload("DaemonSet", "mindx-dl/noded", stem, **on_npus)],
        "npu-exporter": [_namespace(stem), _workload("DaemonSet", "npu-exporter/npu-exporter", stem, **on_npus)],
    }.get(stem)
