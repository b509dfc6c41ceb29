---
storage-provisioner-broken:
  layer: storage
  cause: >-
    Nothing makes volumes for the claims: their class is missing, or its provisioner is absent, incomplete or not
    running.
  check: >-
    The class of each unbound claim, and local-path's pods, settings and rights; other provisioners get two minutes. A
    claim that only waits for its first pod is no fault.
  fix: >-
    Apply the provisioner's complete manifest, or remove what is left of it, set STORAGE and run `provision apply`. See
    that the claims name a class that exists.

storage-helper-image-missing:
  layer: storage
  cause: >-
    local-path makes each volume with a helper pod, whose image the node cannot get. Mirrors often miss it, as only a
    ConfigMap names it.
  check: Whether each node has that image or can pull it, and the state of the helper pods.
  fix: >-
    For ours, make the image available through MIRROR or IMAGE_REGISTRY and run `provision apply`. For another, correct
    the image under helperPod.yaml in its ConfigMap.

claim-pending:
  layer: storage
  cause: A claim waits for a volume that someone must create by hand.
  check: >-
    Whether an unbound claim has an empty class, or one with no provisioner. By hand: `kubectl get pvc -A`.
  fix: >-
    Create a PersistentVolume that matches it, or create the claim again with a class from `kubectl get storageclass`.

storage-default-kept:
  layer: storage
  cause: The cluster already has a default storage class, and it stays the default.
  check: The cluster's storage classes. This is a note.
  fix: Nothing. A claim gets ours by naming it in storageClassName.

storage-in-use:
  layer: storage
  cause: STORAGE no longer names a provisioner that volumes still need, so it stays installed.
  check: >-
    Whether volumes of that provisioner remain. By hand: `kubectl get pv`.
  fix: Move the data, delete those claims and volumes, and run `provision apply`. Or set STORAGE back.

storage-kubelet-dirs-differ:
  layer: storage
  cause: The NFS driver needs kubelet's folder to be the same on all nodes.
  check: Each node's kubelet folder, with STORAGE=nfs.
  fix: Give every node the same DATA_DIR before it joins, or set STORAGE=local-path.

storage-not-tested:
  layer: storage
  cause: >-
    `provision verify` tried no claim, for the reason in the evidence.
  check: Whether the class would retain the trial's volume, or the claim could take a free one of yours. This is a note.
  fix: Nothing. To test the class, create a claim and a pod that uses it.

verify-storage-failed:
  layer: storage
  cause: A trial pod could not mount its volume or write to it.
  check: >-
    `provision verify` makes a claim of STORAGE's class, and has a pod write there.
  fix: >-
    See that the node can mount the volume, and that root may write there. For NFS, check NFS_SERVER, NFS_SHARE and the
    export.
