---
etcd-unsound:
  layer: control-plane
  cause: etcd 3.5 before 3.5.6 can lose or corrupt the cluster's data when it is killed under load.
  check: >-
    The etcd that the master runs. A new cluster gets 3.5.6 in place of an older one, and is refused if its bundle lacks
    that image.
  fix: >-
    For a cluster that exists, set K8S_VERSION to the last patch of its minor and run `provision upgrade`. For a new
    one, make the bundle again.

kubernetes-patch-unknown:
  layer: control-plane
  cause: The patch is newer than this provision, so its kubeadm may name another etcd or CoreDNS than was tested.
  check: Whether a new cluster's patch is beyond the last in the catalogue. This is a note.
  fix: >-
    Nothing, where the nodes can pull any of Kubernetes' images. Otherwise copy those that `kubeadm config images list`
    names to your registry, or set K8S_VERSION to an earlier patch.
