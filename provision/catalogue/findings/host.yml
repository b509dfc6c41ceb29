---
system-unsupported:
  layer: host
  cause: The operating system or CPU is not one of those in docs/systems.md.
  check: /etc/os-release, the CPU, systemd and the package manager. A relative of a listed system gives only a warning.
  fix: Use a listed system that boots with systemd, on x86-64 or arm64.

kernel-unsupported:
  layer: host
  cause: The kernel does not suit this release of Kubernetes.
  check: >-
    `uname -r` against the release's minimum. From Kubernetes 1.35, cgroup v1 gives a warning.
  fix: Upgrade the kernel, or change K8S_VERSION. For cgroup v2, boot with `systemd.unified_cgroup_hierarchy=1`.

master-too-small:
  layer: host
  cause: The master has less than kubeadm asks for.
  check: Whether a new master has under 2 CPUs or 1700 MB. KUBEADM_IGNORE_PREFLIGHT makes it a warning.
  fix: Give it more, or add NumCPU or Mem to KUBEADM_IGNORE_PREFLIGHT.

swap-enabled:
  layer: host
  cause: kubelet refuses to start with swap on. Swap that was only switched off by hand comes back at boot.
  check: >-
    Whether swap is on (`swapon --show`), or would return at boot. An error if free memory cannot take the swapped
    pages with a tenth and 200 MiB to spare, or if a container or service would pass its own memory limit.
  fix: >-
    `provision apply` turns it off for good. If memory is short, stop some of the node's work first.

br-netfilter-missing:
  layer: host
  cause: Without certain kernel modules and settings, pods cannot reach services or DNS.
  check: >-
    Whether a module or sysctl is missing, now or at boot. By hand: `sysctl net.bridge.bridge-nf-call-iptables
    net.ipv4.ip_forward`.
  fix: >-
    `provision apply` sets them, now and at boot.

selinux-enforcing:
  layer: host
  cause: An enforcing SELinux can deny the cluster's pods the host files that they need.
  check: >-
    Whether SELinux enforces, now or at boot. By hand: `getenforce`.
  fix: >-
    `provision apply --allow selinux` makes it permissive. SELINUX=keep leaves it to you.

clock-skew:
  layer: host
  cause: The nodes disagree about the time, so a new certificate or token can look invalid.
  check: >-
    Each clock against the master's: a warning over 10 seconds, an error over 60. By hand: `date -u`.
  fix: >-
    Where nothing keeps the clock right, `provision apply --allow clock-step` steps it. Otherwise give the nodes the same
    time servers. A jump in time can disturb running jobs.

time-not-synchronised:
  layer: host
  cause: Nothing keeps the node's clock right, so it drifts away from the others'.
  check: >-
    The kernel's estimate of its clock's error, and whether our chrony has a source. By hand: `timedatectl` and
    `chronyc sources`.
  fix: >-
    `provision apply` starts chrony, unless the message names what stands in the way. Name the site's time servers in
    NTP_SERVERS.

hostname-uppercase:
  layer: host
  cause: The hostname is not a valid node name, for example because it has capitals.
  check: The hostname of a node that has not joined and is given no name.
  fix: Nothing. The node gets a valid name, and the host keeps its own.

node-identity-duplicate:
  layer: host
  cause: Two machines look like one to the cluster, usually because one is a clone.
  check: Whether a name is taken (an error), or nodes share a machine-id, product UUID or MAC address.
  fix: >-
    Name each node in env.conf, or with `--node-name`. On a clone, empty /etc/machine-id and reboot, and give it its own
    UUID and MAC address.

disk-pressure-image-gc:
  layer: host
  cause: On a nearly full disk kubelet deletes images and evicts pods. An offline node cannot pull those images again.
  check: >-
    Whether `/` or a data folder is 85% full, counting 3 GB for the install, or has under 5% of its inodes free.
    `doctor` also reads the Node's DiskPressure.
  fix: >-
    Free some space, then run `provision apply` to restore the cluster's images. For a new node, set DATA_DIR to a
    larger disk.

disk-full:
  layer: host
  cause: A disk had no room for a file. The file that was being replaced is as it was.
  check: >-
    The result of each write. By hand: `df -h` and `df -i`.
  fix: Free some space, then run the same command again.

data-mount-absent:
  layer: host
  cause: A filesystem in /etc/fstab is not mounted, so the node may look bare while its cluster is on that disk.
  check: >-
    Entries without `noauto` that hold Kubernetes' or the runtime's data. Before a cluster is founded, every local one.
  fix: Mount it. If it is gone for good, take it out of /etc/fstab.

reboot-failed:
  layer: host
  cause: A node did not come back within 30 minutes of `--reboot`.
  check: Whether it answers over SSH with a new boot id, and systemd has finished starting.
  fix: Look at its console. Once it is up, run the same command again.

firewall-blocks-cluster:
  layer: host
  cause: A firewall drops traffic that the nodes must exchange.
  check: >-
    Whether ufw or firewalld lacks our rules, a stopped firewalld returns at boot, iptables drops input, or the master's
    port 6443 is out of reach.
  fix: >-
    For ufw and firewalld, run `provision apply --allow firewall`. Elsewhere allow TCP 6443, 10250 and 179, IP protocol
    4 and the pod range between the nodes, and TCP 5473 where Calico has Typha.

default-route-missing:
  layer: host
  cause: With no default route, the node cannot reach the cluster's service addresses.
  check: >-
    The node's routes. By hand: `ip route show default`.
  fix: >-
    Add one, even if it leads nowhere: `ip route add default dev INTERFACE`.

bridged-guests-at-risk:
  layer: host
  cause: Loading `br_netfilter` sends bridged traffic through iptables, which can cut off the host's virtual machines.
  check: Whether the host has vnet or tap links while that module is not loaded.
  fix: >-
    Allow their traffic first: `iptables -I FORWARD -m physdev --physdev-is-bridged -j ACCEPT`.

ascend-user-conflict:
  layer: host
  cause: MindCluster runs as `hwMindX` with uid 9000, and this node uses the name or the number differently.
  check: >-
    Whose uid 9000 is. By hand: `getent passwd 9000 hwMindX`.
  fix: Renumber with `usermod --uid`, so that 9000 is `hwMindX`'s or free.

setting-undone-later:
  layer: host
  cause: Something else on the node would undo a setting that the cluster needs, at the next boot or reload.
  check: >-
    Lines against ours in /etc/sysctl.conf, sysctl.d, ufw's sysctl file, tuned's profile and systemd-networkd's
    settings. Boot scripts, units and cloud agents that turn swap on. Masked boot services, and stored firewall rules.
  fix: >-
    `provision apply` comments out such a line of a sysctl file in /etc, and `provision reset` puts it back. Change any
    other line that the finding names yourself.

folder-unusable:
  layer: host
  cause: A folder that the install uses cannot be made or written.
  check: >-
    Whether a file, a broken link or a dead mount stands at such a folder or above it, whether it is immutable, and
    whether a folder stands where a socket belongs. By hand: `ls -ld PATH` and `lsattr -d PATH`.
  fix: Move the obstacle away, or take the attribute off with `chattr`. provision does neither.

file-immutable:
  layer: host
  cause: A file that a step must change is immutable or append-only.
  check: >-
    The attributes of the files that the plan would replace. By hand: `lsattr PATH`.
  fix: If it may change, run `chattr -i` on it.

mount-unfit:
  layer: host
  cause: A folder that the cluster uses is on a mount that does not allow what happens there.
  check: >-
    Each folder's mount, for `ro`, for `noexec` where programs run, and for propagation that is not shared where Calico
    needs it. The runtime's store must suit overlayfs. Data on tmpfs or a file server gives a warning. By hand:
    `findmnt -T PATH`.
  fix: Remount it, and change /etc/fstab to match. For a store, mount a local disk there or set DATA_DIR.

folder-full:
  layer: host
  cause: A file system such as /run, /tmp, /usr or etcd's has no room for what the cluster puts there.
  check: >-
    The free space and inodes under each folder that the install uses. By hand: `df -h PATH` and `df -i PATH`.
  fix: Free some space there.

cgroup-controller-missing:
  layer: host
  cause: kubelet does not start without the cgroup controllers for CPU, memory, processes and devices.
  check: >-
    /sys/fs/cgroup/cgroup.controllers, or on cgroup v1 the mounts. By hand: `cat /proc/cmdline /proc/cgroups`.
  fix: Take `cgroup_disable` off the kernel's command line, or boot a kernel that has them.

kernel-module-unavailable:
  layer: host
  cause: A module that the runtime, kube-proxy or Calico needs cannot be loaded, now or after a reboot.
  check: >-
    Whether each is built in, loaded or on disk, and whether modprobe.d or the kernel's command line bans it. By hand:
    `modprobe --dry-run --verbose NAME`.
  fix: Take out the ban that the finding names, or install the kernel's further modules. After a kernel update, reboot.

port-in-use:
  layer: host
  cause: Another program listens on a port that kubelet, kube-proxy, etcd or Calico needs, and that kubeadm does not test.
  check: >-
    Ports 10248, 10249, 10256, 2381, 179 and 9099, before a node joins. Ports 5473 and 9098, before Typha may run
    there. By hand: `ss -ltnp`.
  fix: Stop or move that program.

host-program-missing:
  layer: host
  cause: The install needs a program that a server usually has, and that no package of ours brings.
  check: Whether ip, mount, modprobe, sysctl and the programs that kubeadm asks for are there, and /dev/kmsg.
  fix: Install the package that the finding names.

localhost-unresolved:
  layer: host
  cause: kubeadm and Calico call health checks by the name localhost, which does not lead to 127.0.0.1 here.
  check: The first IPv4 address that /etc/hosts gives for localhost.
  fix: Make `127.0.0.1 localhost` the first line of /etc/hosts.

resolv-conf-unfit:
  layer: host
  cause: kubelet refuses the resolver file that pods get, or passes only a part of it on.
  check: Whether it has a `nameserver` with no address, over three name servers, or more search domains than fit.
  fix: Correct that file, or name another in RESOLV_CONF.

iptables-backends-mixed:
  layer: host
  cause: Rules are in both nftables and the legacy tables, so Calico and kube-proxy may each choose another.
  check: >-
    Whether the legacy tables hold rules while `iptables` works on nftables. By hand: `iptables-legacy-save`.
  fix: Move those rules to `iptables`, and reboot.

inotify-exhausted:
  layer: host
  cause: >-
    Root has no inotify instances or watches left. containerd's CRI plugin and kubelet then fail to start, and blame
    open files or disk space.
  check: Whether ten more instances and one more watch can be had. If not, which processes hold most.
  fix: >-
    Stop the program that hoards them, or raise fs.inotify.max_user_instances or fs.inotify.max_user_watches. Then
    restart the runtime and kubelet. On accelerator nodes `provision apply` raises both.

host-limit-reached:
  layer: host
  cause: A limit of the kernel leaves no room for more processes, open files, connections or namespaces.
  check: Whether 95% of such a limit is in use, or it is too low for a node's first pods.
  fix: Raise the sysctl that the finding names, now and in /etc/sysctl.d.
