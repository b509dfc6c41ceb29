inventory:
  m1:
    api_front_settings:
      address: 198.51.100.11
      floating: 198.51.100.10
      interface: enp1s0
      masters: []
      offline: false
      proxy: {}
      python: /usr/bin/python3
    calico_settings:
      autodetection: kubernetes-internal-ip
      bundle: ''
      ca_bundle: ''
      cache: ~/.cache/provision/downloads
      images:
        cni: registry.lab:5000/calico/cni:v3.32.1
        kube-controllers: registry.lab:5000/calico/kube-controllers:v3.32.1
        node: registry.lab:5000/calico/node:v3.32.1
      manifest:
        sha256: a1df919d9721cf667accdc3e72848911b0cb25cfab7d2478ad0c996302c95744
        urls:
        - https://raw.githubusercontent.com/projectcalico/calico/v3.32.1/manifests/calico.yaml
        - https://files.m.daocloud.io/raw.githubusercontent.com/projectcalico/calico/v3.32.1/manifests/calico.yaml
      mtu: 0
      name: calico
      patches: ''
      pod_cidr: 192.168.0.0/16
      proxy: {}
      routes: mesh
      typha_replicas: 0
    containerd_settings:
      accelerator: {}
      data_root: ''
      insecure:
      - registry.lab:5000
      mirrors:
      - http://registry.lab:5000
      offline: false
      other_mirrors: {}
      packages:
      - containerd
      pause_image: registry.lab:5000/pause:3.10.1
      proxy: {}
      pull_timeout: ''
      source: null
    control_plane_settings:
      address: 198.51.100.11
      api_features:
      - mutating-policies
      dns_repository: registry.lab:5000
      endpoint: 198.51.100.10:6443
      ignore_preflight: []
      image_repository: registry.lab:5000
      name: m1
      patches: {}
      pod_cidr: 192.168.0.0/16
      protections:
      - encryption
      - audit
      runtime: containerd
      service_cidr: 10.96.0.0/12
      version: 1.34.3
    firewall_settings:
      interface: enp1s0
      peers:
      - 198.51.100.0/24
      pod_cidr: 192.168.0.0/16
      ports:
      - 10250
      - 179
      - 2379
      - 2380
      public_ports:
      - 6443
      vrrp: true
    health_settings:
      devices: {}
      nodes:
      - m1
      - m2
      schedulers: []
      seconds: 600
      trial_image: registry.lab:5000/pause:3.10.1
      workloads:
      - kube-system/kube-proxy
      - kube-system/coredns
      - kube-system/calico-node
    host_settings:
      ca_bundle: ''
      inotify: false
      selinux: permissive
    images_settings:
      images:
      - registry.lab:5000/kube-apiserver:v1.34.3
      - registry.lab:5000/kube-controller-manager:v1.34.3
      - registry.lab:5000/kube-scheduler:v1.34.3
      - registry.lab:5000/kube-proxy:v1.34.3
      - registry.lab:5000/etcd:3.6.5-0
      - registry.lab:5000/pause:3.10.1
      - registry.lab:5000/coredns:v1.12.1
      - registry.lab:5000/calico/cni:v3.32.1
      - registry.lab:5000/calico/node:v3.32.1
      - registry.lab:5000/calico/kube-controllers:v3.32.1
      pull_from: {}
      registries: []
      runtime: containerd
    kubelet_settings:
      address: 198.51.100.11
      eviction_hard: ''
      filesystems:
        imagefs: /var/lib/containerd
        nodefs: /var/lib/kubelet
      flags:
        runtime-request-timeout: 10m
        serialize-image-pulls: 'false'
        system-reserved: cpu=1200m,memory=9152Mi
      guard_images: false
      keep_images: false
      max_parallel_pulls: 5
      resolv_conf: /etc/resolv.conf
      root_dir: ''
    kubernetes_packages_settings:
      offline: false
      proxy: {}
      source:
        family: deb
        key_url: https://files.lab/k8s/v1.34/deb/Release.key
        package: kubeadm
        renewed_key_urls:
        - https://files.lab/k8s/v1.36/deb/Release.key
        - https://files.lab/k8s/v1.35/deb/Release.key
        - https://files.lab/k8s/v1.37/deb/Release.key
        - https://files.lab/k8s/v1.38/deb/Release.key
        - https://files.lab/k8s/v1.39/deb/Release.key
        - https://files.lab/k8s/v1.40/deb/Release.key
        - https://files.lab/k8s/v1.41/deb/Release.key
        - https://files.lab/k8s/v1.42/deb/Release.key
        suite: /
        url: https://files.lab/k8s/v1.34/deb/
        version: 1.34.3
      version: 1.34.3
    labels_settings:
      nodes:
        m1:
          labels:
            host-arch: huawei-x86
            masterselector: dls-master-node
            node-role.kubernetes.io/control-plane: ''
            node-role.kubernetes.io/worker: worker
          taints: []
        m2:
          labels:
            host-arch: huawei-x86
            masterselector: dls-master-node
            node-role.kubernetes.io/control-plane: ''
            node-role.kubernetes.io/worker: worker
          taints: []
    provision_roles:
    - host
    - firewall
    - proxy
    - containerd
    - api_front
    - kubernetes_packages
    - kubelet
    - images
    - control_plane
    - upkeep
    - calico
    - labels
    - health
    proxy_settings:
      ca_checksum: ''
      daemon: containerd
      direct: []
      proxy: {}
    upkeep_settings:
      python: ''
  m2:
    api_front_settings:
      address: 198.51.100.12
      floating: 198.51.100.10
      interface: enp1s0
      masters: []
      offline: false
      proxy: {}
      python: /usr/bin/python3
    containerd_settings:
      accelerator: {}
      data_root: ''
      insecure:
      - registry.lab:5000
      mirrors:
      - http://registry.lab:5000
      offline: false
      other_mirrors: {}
      packages:
      - containerd
      pause_image: registry.lab:5000/pause:3.10.1
      proxy: {}
      pull_timeout: ''
      source: null
    firewall_settings:
      interface: enp1s0
      peers:
      - 198.51.100.0/24
      pod_cidr: 192.168.0.0/16
      ports:
      - 10250
      - 179
      - 2379
      - 2380
      public_ports:
      - 6443
      vrrp: true
    host_settings:
      ca_bundle: ''
      inotify: false
      selinux: permissive
    images_settings:
      images:
      - registry.lab:5000/kube-apiserver:v1.34.3
      - registry.lab:5000/kube-controller-manager:v1.34.3
      - registry.lab:5000/kube-scheduler:v1.34.3
      - registry.lab:5000/kube-proxy:v1.34.3
      - registry.lab:5000/etcd:3.6.5-0
      - registry.lab:5000/pause:3.10.1
      - registry.lab:5000/coredns:v1.12.1
      - registry.lab:5000/calico/cni:v3.32.1
      - registry.lab:5000/calico/node:v3.32.1
      - registry.lab:5000/calico/kube-controllers:v3.32.1
      pull_from: {}
      registries: []
      runtime: containerd
    join_settings:
      address: 198.51.100.12
      ignore_preflight: []
      master: true
      name: m2
      patches: {}
      runtime: containerd
      version: 1.34.3
    kubelet_settings:
      address: 198.51.100.12
      eviction_hard: ''
      filesystems:
        imagefs: /var/lib/containerd
        nodefs: /var/lib/kubelet
      flags:
        runtime-request-timeout: 10m
        serialize-image-pulls: 'false'
        system-reserved: cpu=1200m,memory=9152Mi
      guard_images: false
      keep_images: false
      max_parallel_pulls: 5
      resolv_conf: /etc/resolv.conf
      root_dir: ''
    kubernetes_packages_settings:
      offline: false
      proxy: {}
      source:
        family: deb
        key_url: https://files.lab/k8s/v1.34/deb/Release.key
        package: kubeadm
        renewed_key_urls:
        - https://files.lab/k8s/v1.36/deb/Release.key
        - https://files.lab/k8s/v1.35/deb/Release.key
        - https://files.lab/k8s/v1.37/deb/Release.key
        - https://files.lab/k8s/v1.38/deb/Release.key
        - https://files.lab/k8s/v1.39/deb/Release.key
        - https://files.lab/k8s/v1.40/deb/Release.key
        - https://files.lab/k8s/v1.41/deb/Release.key
        - https://files.lab/k8s/v1.42/deb/Release.key
        suite: /
        url: https://files.lab/k8s/v1.34/deb/
        version: 1.34.3
      version: 1.34.3
    provision_roles:
    - host
    - firewall
    - proxy
    - containerd
    - api_front
    - kubernetes_packages
    - kubelet
    - images
    - join
    - upkeep
    proxy_settings:
      ca_checksum: ''
      daemon: containerd
      direct: []
      proxy: {}
    upkeep_settings:
      python: ''
images:
- part: kubernetes
  image: registry.k8s.io/kube-apiserver:v1.34.3
  sources:
  - registry.lab:5000/kube-apiserver:v1.34.3
- part: kubernetes
  image: registry.k8s.io/kube-controller-manager:v1.34.3
  sources:
  - registry.lab:5000/kube-controller-manager:v1.34.3
- part: kubernetes
  image: registry.k8s.io/kube-scheduler:v1.34.3
  sources:
  - registry.lab:5000/kube-scheduler:v1.34.3
- part: kubernetes
  image: registry.k8s.io/kube-proxy:v1.34.3
  sources:
  - registry.lab:5000/kube-proxy:v1.34.3
- part: kubernetes
  image: registry.k8s.io/etcd:3.6.5-0
  sources:
  - registry.lab:5000/etcd:3.6.5-0
- part: kubernetes
  image: registry.k8s.io/pause:3.10.1
  sources:
  - registry.lab:5000/pause:3.10.1
- part: kubernetes
  image: registry.k8s.io/coredns/coredns:v1.12.1
  sources:
  - registry.lab:5000/coredns:v1.12.1
- part: calico
  image: quay.io/calico/cni:v3.32.1
  sources:
  - registry.lab:5000/calico/cni:v3.32.1
- part: calico
  image: quay.io/calico/node:v3.32.1
  sources:
  - registry.lab:5000/calico/node:v3.32.1
- part: calico
  image: quay.io/calico/kube-controllers:v3.32.1
  sources:
  - registry.lab:5000/calico/kube-controllers:v3.32.1
- part: calico
  image: quay.io/calico/typha:v3.32.1
  sources:
  - registry.lab:5000/calico/typha:v3.32.1
- part: rdma_plugin
  image: ghcr.io/mellanox/k8s-rdma-shared-dev-plugin:v1.5.3
  sources:
  - registry.lab:5000/mellanox/k8s-rdma-shared-dev-plugin:v1.5.3
- part: mindcluster
  image: swr.cn-south-1.myhuaweicloud.com/ascendhub/ascend-k8sdeviceplugin:v26.1.0-ubuntu22.04
  sources:
  - registry.lab:5000/ascendhub/ascend-k8sdeviceplugin:v26.1.0-ubuntu22.04
- part: mindcluster
  image: swr.cn-south-1.myhuaweicloud.com/ascendhub/vc-scheduler:v1.12.0-v26.1.0-alpinelatest
  sources:
  - registry.lab:5000/ascendhub/vc-scheduler:v1.12.0-v26.1.0-alpinelatest
- part: mindcluster
  image: swr.cn-south-1.myhuaweicloud.com/ascendhub/vc-controller-manager:v1.12.0-v26.1.0-alpinelatest
  sources:
  - registry.lab:5000/ascendhub/vc-controller-manager:v1.12.0-v26.1.0-alpinelatest
- part: mindcluster
  image: swr.cn-south-1.myhuaweicloud.com/ascendhub/clusterd:v26.1.0-ubuntu22.04
  sources:
  - registry.lab:5000/ascendhub/clusterd:v26.1.0-ubuntu22.04
- part: mindcluster
  image: swr.cn-south-1.myhuaweicloud.com/ascendhub/infer-operator:v26.1.0-ubuntu22.04
  sources:
  - registry.lab:5000/ascendhub/infer-operator:v26.1.0-ubuntu22.04
- part: volcano
  image: docker.io/volcanosh/vc-scheduler:v1.15.1
  sources:
  - registry.lab:5000/volcanosh/vc-scheduler:v1.15.1
- part: volcano
  image: docker.io/volcanosh/vc-controller-manager:v1.15.1
  sources:
  - registry.lab:5000/volcanosh/vc-controller-manager:v1.15.1
- part: volcano
  image: docker.io/volcanosh/vc-webhook-manager:v1.15.1
  sources:
  - registry.lab:5000/volcanosh/vc-webhook-manager:v1.15.1
- part: gpu_plugin
  image: nvcr.io/nvidia/k8s-device-plugin:v0.20.0
  sources:
  - registry.lab:5000/nvidia/k8s-device-plugin:v0.20.0
- part: verify
  image: docker.io/library/busybox:1.36.1-musl
  sources:
  - registry.lab:5000/library/busybox:1.36.1-musl
plan:
  status: 3
  findings:
  - None warning masters-even
  - m1 warning br-netfilter-missing
  - m1 warning swap-enabled
  - m2 warning br-netfilter-missing
  - m2 warning swap-enabled
  changes:
  - m1 host swap planned
  - m1 host /etc/fstab planned
  - m1 host overlay planned
  - m1 host br_netfilter planned
  - m1 host net.bridge.bridge-nf-call-iptables planned
  - m1 host net.bridge.bridge-nf-call-ip6tables planned
  - m1 host net.ipv4.ip_forward planned
  - m1 host /etc/modules-load.d/provision.conf planned
  - m1 host /etc/sysctl.d/99-zz-provision.conf planned
  - m1 containerd /etc/containerd/config.toml planned
  - m1 containerd /etc/containerd/config.toml planned
  - m1 containerd /etc/containerd/config.toml planned
  - m1 containerd /etc/containerd/config.toml planned
  - m1 containerd /etc/containerd/config.toml planned
  - m1 containerd /etc/containerd/config.toml planned
  - m1 containerd /etc/containerd/certs.d/registry.lab:5000/hosts.toml planned
  - m1 containerd /etc/containerd/certs.d/registry.lab:5000/hosts.toml planned
  - m1 containerd /etc/containerd/certs.d/registry.lab:5000/hosts.toml planned
  - m1 containerd /etc/containerd/certs.d/docker.io/hosts.toml planned
  - m1 containerd containerd planned
  - m1 api_front keepalived planned
  - m1 api_front /etc/provision/keepalived.conf planned
  - m1 api_front /etc/systemd/system/provision-keepalived.service planned
  - m1 api_front /etc/provision/api-ready.py planned
  - m1 api_front provision-keepalived.service planned
  - m1 kubernetes_packages /etc/apt/sources.list.d/provision-kubernetes.list planned
  - m1 kubernetes_packages packages planned
  - m1 kubernetes_packages packages planned
  - m1 kubelet /etc/provision/kubelet.d/pulls.conf planned
  - m1 kubelet /etc/systemd/system/kubelet.service.d/20-provision.conf planned
  - m1 kubelet kubelet.service planned
  - m1 images registry.lab:5000/kube-apiserver:v1.34.3 planned
  - m1 images registry.lab:5000/kube-controller-manager:v1.34.3 planned
  - m1 images registry.lab:5000/kube-scheduler:v1.34.3 planned
  - m1 images registry.lab:5000/kube-proxy:v1.34.3 planned
  - m1 images registry.lab:5000/etcd:3.6.5-0 planned
  - m1 images registry.lab:5000/pause:3.10.1 planned
  - m1 images registry.lab:5000/coredns:v1.12.1 planned
  - m1 images registry.lab:5000/calico/cni:v3.32.1 planned
  - m1 images registry.lab:5000/calico/node:v3.32.1 planned
  - m1 images registry.lab:5000/calico/kube-controllers:v3.32.1 planned
  - m1 control_plane control plane planned
  - m1 upkeep /var/lib/provision/upkeep.pyz planned
  - m1 upkeep /etc/systemd/system/provision-backup.service planned
  - m1 upkeep /etc/systemd/system/provision-backup.timer planned
  - m1 upkeep /etc/systemd/system/provision-renew.service planned
  - m1 upkeep /etc/systemd/system/provision-renew.timer planned
  - m1 upkeep provision-backup.timer planned
  - m1 upkeep provision-renew.timer planned
  - m2 host swap planned
  - m2 host /etc/fstab planned
  - m2 host overlay planned
  - m2 host br_netfilter planned
  - m2 host net.bridge.bridge-nf-call-iptables planned
  - m2 host net.bridge.bridge-nf-call-ip6tables planned
  - m2 host net.ipv4.ip_forward planned
  - m2 host /etc/modules-load.d/provision.conf planned
  - m2 host /etc/sysctl.d/99-zz-provision.conf planned
  - m2 containerd /etc/containerd/config.toml planned
  - m2 containerd /etc/containerd/config.toml planned
  - m2 containerd /etc/containerd/config.toml planned
  - m2 containerd /etc/containerd/config.toml planned
  - m2 containerd /etc/containerd/config.toml planned
  - m2 containerd /etc/containerd/config.toml planned
  - m2 containerd /etc/containerd/certs.d/registry.lab:5000/hosts.toml planned
  - m2 containerd /etc/containerd/certs.d/registry.lab:5000/hosts.toml planned
  - m2 containerd /etc/containerd/certs.d/registry.lab:5000/hosts.toml planned
  - m2 containerd /etc/containerd/certs.d/docker.io/hosts.toml planned
  - m2 containerd containerd planned
  - m2 api_front keepalived planned
  - m2 api_front /etc/provision/keepalived.conf planned
  - m2 api_front /etc/systemd/system/provision-keepalived.service planned
  - m2 api_front /etc/provision/api-ready.py planned
  - m2 api_front provision-keepalived.service planned
  - m2 kubernetes_packages /etc/apt/sources.list.d/provision-kubernetes.list planned
  - m2 kubernetes_packages packages planned
  - m2 kubernetes_packages packages planned
  - m2 kubelet /etc/provision/kubelet.d/pulls.conf planned
  - m2 kubelet /etc/systemd/system/kubelet.service.d/20-provision.conf planned
  - m2 kubelet kubelet.service planned
  - m2 images registry.lab:5000/kube-apiserver:v1.34.3 planned
  - m2 images registry.lab:5000/kube-controller-manager:v1.34.3 planned
  - m2 images registry.lab:5000/kube-scheduler:v1.34.3 planned
  - m2 images registry.lab:5000/kube-proxy:v1.34.3 planned
  - m2 images registry.lab:5000/etcd:3.6.5-0 planned
  - m2 images registry.lab:5000/pause:3.10.1 planned
  - m2 images registry.lab:5000/coredns:v1.12.1 planned
  - m2 images registry.lab:5000/calico/cni:v3.32.1 planned
  - m2 images registry.lab:5000/calico/node:v3.32.1 planned
  - m2 images registry.lab:5000/calico/kube-controllers:v3.32.1 planned
  - m2 join cluster planned
  - m2 upkeep /var/lib/provision/upkeep.pyz planned
  - m2 upkeep /etc/systemd/system/provision-backup.service planned
  - m2 upkeep /etc/systemd/system/provision-backup.timer planned
  - m2 upkeep /etc/systemd/system/provision-renew.service planned
  - m2 upkeep /etc/systemd/system/provision-renew.timer planned
  - m2 upkeep provision-backup.timer planned
  - m2 upkeep provision-renew.timer planned
  - cluster calico calico planned
  - m1 labels node/m1 planned
  - m2 labels node/m2 planned
  playbooks:
  - snapshot
  - snapshot
  acted: []
apply:
  status: 0
  findings:
  - None warning masters-even
  changes: as planned
  playbooks:
  - snapshot
  - snapshot
  - nodes
  - cluster
  - access
  - applied
  acted:
  - m1 host
  - m2 host
  - m1 containerd
  - m2 containerd
  - m1 api_front
  - m2 api_front
  - m1 kubernetes_packages
  - m2 kubernetes_packages
  - m1 kubelet
  - m2 kubelet
  - m1 images
  - m2 images
  - m1 control_plane
  - m1 calico
  - m2 join
  - m1 upkeep
  - m2 upkeep
  - m1 labels
files:
  m1 /etc/apt/sources.list.d/provision-kubernetes.list: cb8ac968abc3
  m1 /etc/kubernetes/pki/provision-audit-policy.yaml: d5636e635006
  m1 /etc/modules-load.d/provision.conf: 0f3881eea64d
  m1 /etc/provision/api-ready.py: 6c44f2cf118b
  m1 /etc/provision/keepalived.conf: 5db3e38e23fe
  m1 /etc/provision/kubelet.d/pulls.conf: e7011f8f2f4b
  m1 /etc/sysctl.d/99-zz-provision.conf: 1943ac48a346
  m1 /etc/systemd/system/kubelet.service.d/20-provision.conf: e4ed4f4400eb
  m1 /etc/systemd/system/provision-backup.service: 639d777bfd0d
  m1 /etc/systemd/system/provision-backup.timer: 1a9e85e278f8
  m1 /etc/systemd/system/provision-keepalived.service: 105f41a2270d
  m1 /etc/systemd/system/provision-renew.service: 66696a674776
  m1 /etc/systemd/system/provision-renew.timer: 5388ea51c7ec
  m2 /etc/apt/sources.list.d/provision-kubernetes.list: cb8ac968abc3
  m2 /etc/kubernetes/pki/provision-audit-policy.yaml: d5636e635006
  m2 /etc/modules-load.d/provision.conf: 0f3881eea64d
  m2 /etc/provision/api-ready.py: 6c44f2cf118b
  m2 /etc/provision/keepalived.conf: 8e3ece466814
  m2 /etc/provision/kubelet.d/pulls.conf: e7011f8f2f4b
  m2 /etc/sysctl.d/99-zz-provision.conf: 1943ac48a346
  m2 /etc/systemd/system/kubelet.service.d/20-provision.conf: 578fec1193cb
  m2 /etc/systemd/system/provision-backup.service: 639d777bfd0d
  m2 /etc/systemd/system/provision-backup.timer: 1a9e85e278f8
  m2 /etc/systemd/system/provision-keepalived.service: cec971bf05ea
  m2 /etc/systemd/system/provision-renew.service: 66696a674776
  m2 /etc/systemd/system/provision-renew.timer: 5388ea51c7ec
rerun:
  status: 0
  findings:
  - None warning masters-even
  changes: []
  playbooks:
  - snapshot
  - comparison
  acted: []
reset:
  status: 0
  findings: []
  changes:
  - m1 reset BACKUP reset done
  - m1 reset kubelet.service reset done
  - m1 reset pod network reset done
  - m1 reset /var/lib/kubelet reset done
  - m1 reset /var/lib/etcd/member reset done
  - m1 reset pod network reset done
  - m1 reset /etc/kubernetes reset done
  - m1 reset /var/lib/provision reset done
  - m1 reset timers reset done
  - m1 reset provision-keepalived.service reset done
  - m1 reset /etc/provision/keepalived.conf reset done
  - m1 reset /etc/systemd/system/provision-keepalived.service reset done
  - m1 reset /etc/provision/api-ready.py reset done
  - m1 reset /etc/containerd/config.toml reset done
  - m1 reset /etc/containerd/config.toml reset done
  - m1 reset /etc/containerd/config.toml reset done
  - m1 reset /etc/containerd/config.toml reset done
  - m1 reset /etc/containerd/config.toml reset done
  - m1 reset /etc/containerd/config.toml reset done
  - m1 reset /etc/containerd/certs.d/registry.lab:5000/hosts.toml reset done
  - m1 reset /etc/containerd/certs.d/registry.lab:5000/hosts.toml reset done
  - m1 reset /etc/containerd/certs.d/registry.lab:5000/hosts.toml reset done
  - m1 reset /etc/containerd/certs.d/docker.io/hosts.toml reset done
  - m1 reset packages reset done
  - m1 reset /etc/modules-load.d/provision.conf reset done
  - m1 reset /etc/sysctl.d/99-zz-provision.conf reset done
  - m1 reset /etc/systemd/system/kubelet.service.d/20-provision.conf reset done
  - m1 reset /etc/provision/kubelet.d/pulls.conf reset done
  - m1 reset /etc/apt/sources.list.d/provision-kubernetes.list reset done
  - m1 reset /etc/apt/keyrings/provision-kubernetes.asc reset done
  - m1 reset net.ipv4.ip_forward reset done
  - m1 reset /etc/fstab reset done
  - m1 reset /var/lib/provision reset done
  - m2 reset BACKUP reset done
  - m2 reset kubelet.service reset done
  - m2 reset pod network reset done
  - m2 reset /var/lib/kubelet reset done
  - m2 reset /var/lib/etcd/member reset done
  - m2 reset pod network reset done
  - m2 reset /etc/kubernetes reset done
  - m2 reset /var/lib/provision reset done
  - m2 reset timers reset done
  - m2 reset provision-keepalived.service reset done
  - m2 reset /etc/provision/keepalived.conf reset done
  - m2 reset /etc/systemd/system/provision-keepalived.service reset done
  - m2 reset /etc/provision/api-ready.py reset done
  - m2 reset /etc/containerd/config.toml reset done
  - m2 reset /etc/containerd/config.toml reset done
  - m2 reset /etc/containerd/config.toml reset done
  - m2 reset /etc/containerd/config.toml reset done
  - m2 reset /etc/containerd/config.toml reset done
  - m2 reset /etc/containerd/config.toml reset done
  - m2 reset /etc/containerd/certs.d/registry.lab:5000/hosts.toml reset done
  - m2 reset /etc/containerd/certs.d/registry.lab:5000/hosts.toml reset done
  - m2 reset /etc/containerd/certs.d/registry.lab:5000/hosts.toml reset done
  - m2 reset /etc/containerd/certs.d/docker.io/hosts.toml reset done
  - m2 reset packages reset done
  - m2 reset /etc/modules-load.d/provision.conf reset done
  - m2 reset /etc/sysctl.d/99-zz-provision.conf reset done
  - m2 reset /etc/systemd/system/kubelet.service.d/20-provision.conf reset done
  - m2 reset /etc/provision/kubelet.d/pulls.conf reset done
  - m2 reset /etc/apt/sources.list.d/provision-kubernetes.list reset done
  - m2 reset /etc/apt/keyrings/provision-kubernetes.asc reset done
  - m2 reset net.ipv4.ip_forward reset done
  - m2 reset /etc/fstab reset done
  - m2 reset /var/lib/provision reset done
  playbooks:
  - snapshot
  - reset
  - reset
  acted:
  - m1 reset
  - m2 reset
files left: {}
