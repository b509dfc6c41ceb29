# The folders that an install uses, and what each must allow. All must be writable. The stores of the runtime and of
# kubelet are not here, since each node has its own.
#   use      what it is for
#   for      who needs it: a role, a family, `master` or `calico`. Without it, every node
#   runs     programs are run from it
#   mib      the room that an install takes there
#   shared   a pod mounts it with propagation both ways
#   kernel   it is the kernel's own, so nothing is made there
---
folders:
  /etc: {use: settings, mib: 2}
  /etc/modules-load.d: {use: settings}
  /etc/sysctl.d: {use: settings}
  /etc/systemd/system: {use: units}
  /etc/systemd/system/kubelet.service.d: {use: units}
  /etc/apt/sources.list.d: {use: package sources, for: deb}
  /etc/apt/keyrings: {use: package sources, for: deb}
  /etc/yum.repos.d: {use: package sources, for: rpm}
  /etc/containerd: {use: containerd's settings, for: containerd}
  /etc/docker: {use: Docker's settings, for: docker}
  /etc/kubernetes/manifests: {use: static pods, mib: 2}
  /etc/kubernetes/pki: {use: the cluster's certificates, mib: 2}
  /etc/cni/net.d: {use: the pod network's settings}
  /opt/cni/bin: {use: the pod network's plugins, runs: true, mib: 250}
  /usr/bin: {use: the packages' programs, runs: true, mib: 400}
  /usr/libexec/kubernetes: {use: kubelet's volume plugins}
  /usr/local/bin: {use: cri-dockerd, for: cri_dockerd, runs: true, mib: 60}
  /usr/local/Ascend: {use: Ascend's runtime, for: ascend_runtime, runs: true, mib: 30}
  /var/cache: {use: downloaded packages, mib: 200}
  /var/lib/dpkg: {use: the packages' scripts, for: deb, runs: true, mib: 10}
  /var/lib/provision: {use: our records, mib: 2}
  /var/lib/provision/staged: {use: Ascend's installers, for: ascend_runtime, runs: true, mib: 60}
  /var/lib/etcd: {use: etcd's data, for: master, mib: 200}
  /var/lib/calico: {use: Calico's state, for: calico}
  /var/lib/cni: {use: the pod network's state}
  /var/log/pods: {use: the pods' logs, mib: 10}
  /var/log/containers: {use: the pods' logs}
  /var/log/calico/cni: {use: Calico's logs, for: calico}
  /var/log/mindx-dl: {use: MindCluster's logs, for: ascend_host}
  /run/containerd: {use: the containers' state, mib: 10}
  /var/run/calico: {use: Calico's sockets, for: calico, shared: true}
  /tmp: {use: scratch files, mib: 10}
  /proc/sys/net: {use: the sysctls, kernel: true}
  /proc/sys/vm: {use: the sysctls, kernel: true}
  /sys/fs: {use: Calico's mounts, for: calico, shared: true, kernel: true}
# Files that must not be folders. A container that mounts one before it exists makes it so.
files:
  /run/xtables.lock: the lock of iptables
  /run/containerd/containerd.sock: containerd's socket
  /run/docker.sock: Docker's socket
# Files that an install may replace, and that hardening makes immutable.
replaced:
  - /etc/fstab
  - /etc/passwd
  - /etc/shadow
  - /etc/group
  - /etc/gshadow
  - /etc/selinux/config
  - /etc/dnf/dnf.conf
# The file systems that overlayfs cannot write its upper layers to, as a pattern.
no_overlay: nfs4?|cifs|smb3|9p|ceph|lustre|gpfs|beegfs|overlay|aufs|ecryptfs|ramfs|vfat|exfat|ntfs3?|fuse(blk|\..*)?
