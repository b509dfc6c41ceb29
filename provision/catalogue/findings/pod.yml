---
pod-pending:
  layer: pod
  cause: No node suits the pod or has room for it, or its node cannot start it.
  check: >-
    Its selector and devices against the Nodes, and its events. By hand: `kubectl describe pod -n NAMESPACE NAME`.
  fix: >-
    Correct what the evidence names, such as a request or selector that no node meets. A pod that only waits for room
    starts when others end.

pod-failing:
  layer: pod
  cause: The pod crashes or stays unready, for a reason that provision does not know.
  check: Its containers' states, its events and its log. The evidence has the decisive lines.
  fix: Start from the evidence. `kubectl logs -n NAMESPACE NAME --previous` shows the whole log of the last crash.

pod-image-unavailable:
  layer: pod
  cause: The node cannot pull the pod's image.
  check: Why its containers wait, and its events.
  fix: >-
    Check the image's name and tag, and any login in REGISTRY_LOGINS. `provision images load` puts an image of yours on
    the nodes.

workload-unavailable:
  layer: pod
  cause: The API server refuses the pods of a Deployment or DaemonSet, so none appear.
  check: Whether it has fewer pods than it wants, and reports that it cannot create them.
  fix: Correct what the evidence names, such as a quota, a missing service account or a security policy.

pod-healthy:
  layer: pod
  cause: Nothing was found wrong with the pod.
  check: >-
    `provision doctor --pod` follows the pod down to its node. This is a note.
  fix: Nothing. If its program misbehaves, see `kubectl logs -n NAMESPACE NAME`.

pod-not-found:
  layer: pod
  cause: There is no such pod, or it has completed.
  check: The name given to `provision doctor --pod`, against the cluster's pods.
  fix: Take its namespace and name from `kubectl get pods -A`.

pod-requests-no-device:
  layer: pod
  cause: The pod runs on a node with devices but asks for none, so none is set aside for it.
  check: >-
    `provision doctor --pod` compares its resources with what its node offers. This is a note.
  fix: >-
    If it needs one, add the resource under `resources.limits`, as in `nvidia.com/gpu: 1`, and create it again.

verify-pod-failed:
  layer: pod
  cause: A plain trial pod did not run on the node.
  check: >-
    `provision verify` starts a BusyBox pod on each node, and names the layer that failed.
  fix: If the image is the cause, name a BusyBox that the nodes can pull in VERIFY_IMAGE. Else run `provision doctor`.

verify-logs-failed:
  layer: pod
  cause: The API server cannot fetch a pod's log from the node's kubelet.
  check: >-
    `provision verify` runs `kubectl logs` on a pod on each node.
  fix: See that the masters reach port 10250 of the node, and not through a proxy. `provision doctor` checks both.

verify-exec-failed:
  layer: pod
  cause: >-
    `kubectl exec` does not reach into pods on the node. If logs work, the fault lies between kubelet and the runtime's
    streaming server.
  check: >-
    `provision verify` runs a command in a pod on each node.
  fix: Run `provision plan`. If it shows nothing, see the journals of kubelet and the runtime on the node.
npu-pod-incomplete:
  layer: pod
  cause: >-
    A pod asks for NPUs, and lacks a field that Volcano or Ascend's device plugin needs. It stays Pending, or ends in
    `UnexpectedAdmissionError` with "not get valid pod".
  check: Its scheduler, selector and annotations, against the kinds of server that could take it.
  fix: >-
    Give the pod, or its workload's pod template, the fields that the message names, and create it again. `provision
    apply` ends with a pod that works on this cluster.
