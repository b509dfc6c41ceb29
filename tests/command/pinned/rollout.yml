apply:
  status: 3
  findings:
  - None warning config-differs
  - m1 warning runtime-proxy-missing
  - w1 warning runtime-proxy-missing
  - w2 warning npu-addresses-missing
  - w2 warning runtime-proxy-missing
  changes:
  - m1 proxy /etc/provision/containerd.env held
  - m1 proxy /etc/systemd/system/containerd.service.d/zz-provision-proxy.conf held
  - m1 containerd /etc/containerd/certs.d/docker.io/hosts.toml remove-settings held
  - m1 containerd containerd.service held
  - w1 proxy /etc/provision/containerd.env held
  - w1 proxy /etc/systemd/system/containerd.service.d/zz-provision-proxy.conf held
  - w1 containerd /etc/containerd/certs.d/docker.io/hosts.toml remove-settings held
  - w1 containerd containerd.service held
  - w2 proxy /etc/provision/containerd.env held
  - w2 proxy /etc/systemd/system/containerd.service.d/zz-provision-proxy.conf held
  - w2 containerd /etc/containerd/certs.d/docker.io/hosts.toml remove-settings held
  - w2 containerd containerd.service held
  - m1 labels node/m1 done
  - w1 labels node/w1 done
  - w2 labels node/w2 done
  playbooks:
  - snapshot
  - comparison
  - cluster
  - applied
  acted:
  - m1 labels
worker --yes --limit w1:
  status: 3
  findings:
  - None warning config-differs
  - None warning limit-leaves-changes
  - w1 warning runtime-proxy-missing
  - w2 warning npu-addresses-missing
  changes:
  - w1 proxy /etc/provision/containerd.env held
  - w1 proxy /etc/systemd/system/containerd.service.d/zz-provision-proxy.conf held
  - w1 containerd /etc/containerd/certs.d/docker.io/hosts.toml remove-settings held
  - w1 containerd containerd.service held
  playbooks:
  - snapshot
  - snapshot
  - comparison
  acted: []
apply --yes:
  status: 3
  findings:
  - None warning config-differs
  - m1 warning runtime-proxy-missing
  - w1 warning runtime-proxy-missing
  - w2 warning npu-addresses-missing
  - w2 warning runtime-proxy-missing
  changes:
  - m1 proxy /etc/provision/containerd.env held
  - m1 proxy /etc/systemd/system/containerd.service.d/zz-provision-proxy.conf held
  - m1 containerd /etc/containerd/certs.d/docker.io/hosts.toml remove-settings held
  - m1 containerd containerd.service held
  - w1 proxy /etc/provision/containerd.env held
  - w1 proxy /etc/systemd/system/containerd.service.d/zz-provision-proxy.conf held
  - w1 containerd /etc/containerd/certs.d/docker.io/hosts.toml remove-settings held
  - w1 containerd containerd.service held
  - w2 proxy /etc/provision/containerd.env held
  - w2 proxy /etc/systemd/system/containerd.service.d/zz-provision-proxy.conf held
  - w2 containerd /etc/containerd/certs.d/docker.io/hosts.toml remove-settings held
  - w2 containerd containerd.service held
  playbooks:
  - snapshot
  - comparison
  acted: []
apply --yes --allow remove-settings:
  status: 0
  findings:
  - None info config-differs
  - w2 warning npu-addresses-missing
  changes:
  - m1 proxy /etc/provision/containerd.env done
  - m1 proxy /etc/systemd/system/containerd.service.d/zz-provision-proxy.conf done
  - w1 proxy /etc/provision/containerd.env done
  - w1 proxy /etc/systemd/system/containerd.service.d/zz-provision-proxy.conf done
  - w2 proxy /etc/provision/containerd.env done
  - w2 proxy /etc/systemd/system/containerd.service.d/zz-provision-proxy.conf done
  - m1 containerd /etc/containerd/certs.d/docker.io/hosts.toml remove-settings done
  - m1 containerd containerd.service done
  - w1 containerd /etc/containerd/certs.d/docker.io/hosts.toml remove-settings done
  - w1 containerd containerd.service done
  - w2 containerd /etc/containerd/certs.d/docker.io/hosts.toml remove-settings done
  - w2 containerd containerd.service done
  playbooks:
  - snapshot
  - comparison
  - nodes
  - cluster
  - applied
  acted:
  - m1 proxy
  - w1 proxy
  - w2 proxy
  - m1 containerd
  - w1 containerd
  - w2 containerd
