---
accelerator-degraded:
  layer: driver
  cause: >-
    A device has had an error that harms only the job on it, or its PCIe link is narrower than those of its peers. It
    stays open to pods.
  check: >-
    The Xid errors of the last hour in `dmesg`, the links' widths in `nvidia-smi -q`, and the health Warning in
    `npu-smi info`.
  fix: Restart the job if the finding says so. If it keeps coming back, have the device's seat and cables checked.

too-many-faulty-nodes:
  layer: driver
  cause: >-
    More than a quarter of the nodes have faulty devices. `apply` closes no more than that, or than one in a small
    cluster, since so many faults at once often have another cause.
  check: The number of Nodes with the taint provision.cluster/device-fault.
  fix: Look for a common cause, such as a driver. To close a further node, run `provision maintain`.

driver-differs:
  layer: driver
  cause: env.conf names another driver or firmware than the node runs. `apply` never replaces one.
  check: >-
    The version in the name of ASCEND_DRIVER and ASCEND_FIRMWARE against the node's. The branch, version or package of
    NVIDIA_DRIVER against the node's.
  fix: Run `provision upgrade drivers`, or correct the key.

driver-upgrade-refused:
  layer: driver
  cause: >-
    The driver cannot be replaced safely. It came from NVIDIA's runfile, its module cannot be unloaded, the new one
    would remove other software, or the earlier one is no longer to be had.
  check: A simulation of the install, and `rmmod`. Nothing is installed after a refusal.
  fix: Do what the finding says, and run the same command again.

driver-upgrade-failed:
  layer: driver
  cause: A node's new driver did not install, or did not pass its test. No further node was touched.
  check: >-
    The vendor's tool must list every device, healthy and with the new version, and a pod must get one. The finding
    says whether the earlier driver is back.
  fix: Correct what the other findings name, and run `provision upgrade drivers` again.

driver-upgrade-unfinished:
  layer: driver
  cause: A driver's upgrade was cut short on this node, or has failed. It stays closed to new pods.
  check: The taint provision.cluster/driver-upgrade, and the upgrade's note on the node.
  fix: Run `provision upgrade drivers` again. To go back, first name the earlier driver in env.conf.

devices-in-use:
  layer: driver
  cause: A pod, a container or a process is using devices whose driver or layout was to change.
  check: kubelet's allocations, Docker's containers, and the processes that the vendor's tool lists.
  fix: End that work. A worker in local mode cannot drain itself, so drain it from the master first.

nvidia-mig-refused:
  layer: driver
  cause: >-
    MIG_PROFILES names a GPU that is not there or has no MIG, a profile that it lacks, or more than fits. The GPUs keep
    the instances that they had. In a driver's upgrade: the new driver does not make them again.
  check: The GPUs' number and their 7 slices before any change, and then what `nvidia-smi mig` answers.
  fix: Correct MIG_PROFILES. `nvidia-smi mig -lgip` lists what a GPU can hold.

node-in-maintenance:
  layer: tool
  cause: Someone has run `provision maintain` for this node. Every command leaves it alone, whether it is on or off.
  check: The annotation provision.cluster/maintenance on its Node.
  fix: When its repair is done, run `provision maintain NODE --end`.

maintenance-refused:
  layer: tool
  cause: The cluster has no such node, the command ran on a worker, or etcd cannot spare another master.
  check: The cluster's Nodes, and which masters are down or in maintenance.
  fix: Do what the finding says.

master-not-tainted:
  layer: tool
  cause: A group or host_vars gives a master NODE_TAINTS. It does not get them, since DNS and the add-ons run there.
  check: Whether a master's NODE_TAINTS differ from env.conf's.
  fix: Take the master out of that group. To keep ordinary pods off it, set SCHEDULE_ON_MASTER=no.
