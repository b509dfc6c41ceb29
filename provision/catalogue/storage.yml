# The provisioners that STORAGE names. Images are by the last part of their name in the manifest.
# `signs` show a provisioner whoever installed it, and every one of its objects has `word` in its name.
---
local-path:
  provisioner: rancher.io/local-path
  class: local-path
  word: local-path
  signs: ["*/*local-path-provisioner*"]
  workloads: [local-path-storage/local-path-provisioner]
  folder: raw.githubusercontent.com/rancher/local-path-provisioner/v0.0.37/deploy
  manifests:
    local-path-storage.yaml: 9781b39c24f3f651bd6d6e41b561e04e4904bbdb6d4f8c7a6009df3a702dcd65
  master_images:
    local-path-provisioner: docker.io/rancher/local-path-provisioner:v0.0.37
  node_images:
    busybox: docker.io/library/busybox:1.36.1-musl
nfs:
  provisioner: nfs.csi.k8s.io
  class: nfs-csi
  word: nfs
  signs: ["*/csi-nfs-controller", "*/csi-nfs-node"]
  workloads: [kube-system/csi-nfs-controller, kube-system/csi-nfs-node]
  folder: raw.githubusercontent.com/kubernetes-csi/csi-driver-nfs/v4.13.4/deploy/v4.13.4
  manifests:
    rbac-csi-nfs.yaml: 312de689d07627330d8280e50d7b51357e0b5f5ca0d8aa75794aec460ee4cff0
    csi-nfs-driverinfo.yaml: fa2bba4674821b3317d1e016f3c9d54abe04fcdc6fed3fce9e58994c8311c4a0
    csi-nfs-controller.yaml: dcc1aa5188c93bea3a3239175ce4e9ac577702818c4fb9fa611a0039aa5ab255
    csi-nfs-node.yaml: b66104b44d4569c926e11af5c6c3858fbc38fd16099b206fc4a0dc0f7fcd94d2
    storageclass.yaml: 13896a395bb10c8916d72de940e002f70137c292c462ac9a0cf089c62f02503a
  master_images:
    csi-provisioner: registry.k8s.io/sig-storage/csi-provisioner:v6.3.0
    csi-resizer: registry.k8s.io/sig-storage/csi-resizer:v2.2.0
    csi-snapshotter: registry.k8s.io/sig-storage/csi-snapshotter:v8.6.0
  node_images:
    nfsplugin: registry.k8s.io/sig-storage/nfsplugin:v4.13.4
    livenessprobe: registry.k8s.io/sig-storage/livenessprobe:v2.19.0
    csi-node-driver-registrar: registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.17.0
