---
service-failed:
  layer: kubelet
  cause: kubelet, the runtime or another service that the node needs has stopped or will not start.
  check: The service's state. The evidence has its own words, from the journal.
  fix: Correct what `journalctl -u NAME` shows on the node, then run `provision apply`.

node-not-ready:
  layer: kubelet
  cause: The node's kubelet has stopped reporting, or reports that it cannot run pods.
  check: >-
    The Node's Ready condition. By hand: `kubectl describe node NAME`.
  fix: Run `provision plan`. If it shows nothing, see `journalctl -u kubelet` on the node.

node-not-registered:
  layer: kubelet
  cause: >-
    The node has joined, but the cluster has no Node for it. kubelet may not reach the API, or someone deleted the Node.
  check: Whether `kubectl get nodes` lists it.
  fix: See `journalctl -u kubelet` on the node, then run `provision apply`.

node-not-listed:
  layer: kubelet
  cause: The cluster has a node that env.conf does not list.
  check: The cluster's Nodes, against MASTERS and WORKERS. This is a note.
  fix: It is left alone. List it to have provision manage it, or take it out with `provision remove`.

node-pressure:
  layer: kubelet
  cause: The node is short of memory or process ids, so kubelet evicts pods.
  check: >-
    The Node's MemoryPressure and PIDPressure conditions. By hand: `kubectl describe node NAME`.
  fix: Find what uses them up with `top` on the node. Stop it, or give its pods limits.

drain-failed:
  layer: kubelet
  cause: Pods did not leave a node in time, usually because a disruption budget allows no eviction.
  check: >-
    Whether the drain ends within DRAIN_SECONDS. By hand: `kubectl get pdb -A`.
  fix: Add a replica or relax the budget, or raise DRAIN_SECONDS. The node is uncordoned and otherwise untouched.

rollout-stopped:
  layer: kubelet
  cause: A change that interrupts work failed on one batch of nodes, so the later ones were spared.
  check: Each batch's drain, change and health.
  fix: Correct the error on that node, then run the same command again. It also lifts any cordon of ours.

node-ip-wrong:
  layer: kubelet
  cause: >-
    The cluster knows the node by the wrong address, which is common with several network cards. Logs and `kubectl exec`
    then fail.
  check: >-
    Whether an address is not the node's, is used twice, or differs from the one it advertises. By hand: `kubectl get
    nodes -o wide`.
  fix: >-
    Set NODE_IP for that node (HOST_IP on a local master), then run `provision apply`. A control plane cannot move, so
    give it its old address back.

image-collection-off:
  layer: kubelet
  cause: kubelet shares Docker's store with other people's images, so provision keeps it from deleting any.
  check: Whether that store holds such images. This is a note.
  fix: >-
    Watch the node's disk yourself: kubelet evicts no pods for space there.

verify-node-failed:
  layer: kubelet
  cause: A node has not joined or is not Ready, so no pod was tried on it.
  check: >-
    `provision verify` reads each Node's state.
  fix: Run `provision doctor`, or see `journalctl -u kubelet` on the node.

volume-busy:
  layer: kubelet
  cause: A pod's volume could not be unmounted, so the node's clean-up stopped before it deleted anything.
  check: The result of `umount` for each mount under kubelet's folder.
  fix: End the program that uses it, or bring its server back. Then run the same command again.
