status:
  status: 0
  findings: []
  changes: []
  playbooks:
  - snapshot
  acted: []
doctor:
  status: 0
  findings: []
  changes: []
  playbooks:
  - snapshot
  - examination
  acted: []
certs:
  status: 0
  findings: []
  changes: []
  playbooks:
  - snapshot
  acted: []
backup saved.zip:
  status: 0
  findings: []
  changes:
  - cluster backup BACKUP done
  playbooks:
  - snapshot
  - backup
  acted: []
remove w2 --yes:
  status: 0
  findings: []
  changes:
  - w2 reset kubelet.service remove-node done
  - w2 reset pod network remove-node done
  - w2 reset /var/lib/kubelet remove-node done
  - w2 reset pod network remove-node done
  - w2 reset /etc/kubernetes remove-node done
  - w2 reset /var/lib/provision remove-node done
  - w2 reset /etc/containerd/config.toml remove-node done
  - w2 reset /etc/containerd/config.toml remove-node done
  - w2 reset /etc/containerd/config.toml remove-node done
  - w2 reset /etc/containerd/config.toml remove-node done
  - w2 reset /etc/containerd/config.toml remove-node done
  - w2 reset /etc/containerd/config.toml remove-node done
  - w2 reset /etc/containerd/certs.d/registry.lab:5000/hosts.toml remove-node done
  - w2 reset /etc/containerd/certs.d/registry.lab:5000/hosts.toml remove-node done
  - w2 reset /etc/containerd/certs.d/registry.lab:5000/hosts.toml remove-node done
  - w2 reset /etc/containerd/certs.d/docker.io/hosts.toml remove-node done
  - w2 reset packages remove-node done
  - w2 reset /etc/modules-load.d/provision.conf remove-node done
  - w2 reset /etc/sysctl.d/99-zz-provision.conf remove-node done
  - w2 reset /etc/systemd/system/kubelet.service.d/20-provision.conf remove-node done
  - w2 reset /etc/provision/kubelet.d/pulls.conf remove-node done
  - w2 reset /etc/apt/sources.list.d/provision-kubernetes.list remove-node done
  - w2 reset /etc/apt/keyrings/provision-kubernetes.asc remove-node done
  - w2 reset net.ipv4.ip_forward remove-node done
  - w2 reset /etc/fstab remove-node done
  - w2 reset /var/lib/provision remove-node done
  - w2 departure node/w2 remove-node done
  - w2 drain node/w2 done
  playbooks:
  - snapshot
  - snapshot
  - cluster
  - reset
  - reset
  - cluster
  - reset
  - reset
  acted:
  - m1 drain
  - w2 reset
  - m1 departure
restore saved.zip --yes:
  status: 0
  findings: []
  changes:
  - m1 set_aside control plane restore done
  - m1 restore control plane restore done
  - w2 host swap done
  - w2 host /etc/fstab done
  - w2 host net.ipv4.ip_forward done
  - w2 host /etc/modules-load.d/provision.conf done
  - w2 host /etc/sysctl.d/99-zz-provision.conf done
  - w2 containerd /etc/containerd/config.toml done
  - w2 containerd /etc/containerd/config.toml done
  - w2 containerd /etc/containerd/config.toml done
  - w2 containerd /etc/containerd/config.toml done
  - w2 containerd /etc/containerd/config.toml done
  - w2 containerd /etc/containerd/certs.d/registry.lab:5000/hosts.toml done
  - w2 containerd /etc/containerd/certs.d/registry.lab:5000/hosts.toml done
  - w2 containerd /etc/containerd/certs.d/registry.lab:5000/hosts.toml done
  - w2 containerd /etc/containerd/certs.d/docker.io/hosts.toml done
  - w2 kubernetes_packages packages done
  - w2 kubelet /etc/provision/kubelet.d/pulls.conf done
  - w2 kubelet /etc/systemd/system/kubelet.service.d/20-provision.conf done
  - w2 kubelet kubelet.service done
  - w2 join cluster done
  playbooks:
  - snapshot
  - nodes
  - restore
  - restore
  - snapshot
  - comparison
  - nodes
  - cluster
  acted:
  - m1 set_aside
  - m1 restore
  - w2 host
  - w2 containerd
  - w2 kubernetes_packages
  - w2 kubelet
  - w2 join
