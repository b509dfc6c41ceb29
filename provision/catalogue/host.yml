# What kubeadm's preflight, kubelet, kube-proxy and Calico assume of a host.
# `from` and `before` limit an entry to some minors of Kubernetes. In a name, `a|b` means that either will do.
---
# From kubernetes/system-validators. `cgroup` limits an entry to one version of cgroups.
kernel_options:
  - names: [NAMESPACES, NET_NS, PID_NS, IPC_NS, UTS_NS, CGROUPS, CGROUP_PIDS, CGROUP_SCHED, CPUSETS, MEMCG, INET,
            EXT4_FS, PROC_FS, FAIR_GROUP_SCHED, NETFILTER_XT_MATCH_COMMENT,
            NETFILTER_XT_TARGET_REDIRECT|IP_NF_TARGET_REDIRECT]
  - {names: [CGROUP_CPUACCT, CGROUP_DEVICE, CGROUP_FREEZER], cgroup: 1}
  - {names: [CGROUP_CPUACCT, CGROUP_DEVICE, CGROUP_FREEZER], cgroup: 2, before: 32}
  - {names: [CGROUP_BPF], cgroup: 2}
controllers:
  - names: [cpu, cpuset, devices, memory, pids]
  - {names: [cpuacct, freezer], cgroup: 1}
  - {names: [freezer], cgroup: 2, from: 32}
# The `host` role loads those of `provision` by name. The kernel loads the others when it first needs them.
modules:
  - {user: provision, names: [overlay, br_netfilter]}
  - user: kube-proxy
    names: [nf_conntrack, nf_nat, nft_compat|iptable_nat, xt_MASQUERADE|ipt_MASQUERADE, xt_addrtype, xt_comment,
            xt_conntrack, xt_mark, xt_nat, xt_statistic]
  - user: Calico
    names: [veth, ipip, ip_set, ip_set_hash_ip, ip_set_hash_net, xt_set, xt_multiport, ipt_rpfilter]
# Those that no package of ours brings. `check` is kubeadm's name for the test, where only kubeadm wants the program.
programs:
  - {names: [ip], package: iproute2 or iproute}
  - {names: [mount, umount, swapoff], package: mount or util-linux}
  - {names: [modprobe], package: kmod}
  - {names: [sysctl], package: procps or procps-ng}
  - {names: [nsenter], package: util-linux, before: 32, check: FileExisting-nsenter}
  - {names: [losetup], package: mount or util-linux, from: 32, check: FileExisting-losetup}
  - {names: [cp], package: coreutils, from: 32, check: FileExisting-cp}
# The ports that kubeadm does not test. `local` ones are bound on loopback alone. Without an `optional` one, its
# program still runs.
ports:
  10248: {user: kubelet's health check, local: true}
  10249: {user: kube-proxy's metrics, local: true, optional: true}
  10256: {user: kube-proxy's health check, optional: true}
  2381: {user: etcd's health check, local: true, for: master}
  179: {user: Calico's BGP, for: calico}
  9099: {user: Calico's health check, local: true, for: calico}
