inventory:
  m1:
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
      proxy:
        HTTPS_PROXY: http://proxy.example.com:3128
        NO_PROXY: ''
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
      proxy:
        HTTPS_PROXY: http://proxy.example.com:3128
        NO_PROXY: ''
      pull_timeout: ''
      source: null
    control_plane_settings:
      address: 198.51.100.11
      api_features:
      - mutating-policies
      dns_repository: registry.lab:5000
      endpoint: 198.51.100.11:6443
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
      public_ports:
      - 6443
    health_settings:
      devices: {}
      nodes:
      - m1
      - w1
      schedulers: []
      seconds: 600
      trial_image: registry.lab:5000/pause:3.10.1
      workloads:
      - kube-system/kube-proxy
      - kube-system/coredns
      - kube-system/calico-node
      - local-path-storage/local-path-provisioner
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
      - registry.lab:5000/rancher/local-path-provisioner:v0.0.37
      - registry.lab:5000/library/busybox:1.36.1-musl
      pull_from: {}
      registries:
      - registry.lab:5000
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
      proxy:
        HTTPS_PROXY: http://proxy.example.com:3128
        NO_PROXY: ''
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
          taints:
          - node-role.kubernetes.io/control-plane
        w1:
          is_new: true
          labels:
            host-arch: huawei-x86
            node-role.kubernetes.io/worker: worker
          own_taints: []
    provision_roles:
    - host
    - firewall
    - proxy
    - containerd
    - kubernetes_packages
    - kubelet
    - images
    - control_plane
    - upkeep
    - calico
    - storage
    - labels
    - health
    proxy_settings:
      ca_checksum: ''
      daemon: containerd
      direct: []
      proxy:
        HTTPS_PROXY: http://proxy.example.com:3128
        NO_PROXY: localhost,127.0.0.1,.svc,.cluster.local,198.51.100.0/24,192.168.0.0/16,10.96.0.0/12
    storage_settings:
      bundle: ''
      ca_bundle: ''
      cache: ~/.cache/provision/downloads
      class: default
      images:
        busybox: registry.lab:5000/library/busybox:1.36.1-musl
        local-path-provisioner: registry.lab:5000/rancher/local-path-provisioner:v0.0.37
      keep: []
      kind: local-path
      manifests:
      - urls:
        - https://raw.githubusercontent.com/rancher/local-path-provisioner/v0.0.37/deploy/local-path-storage.yaml
        - https://files.m.daocloud.io/raw.githubusercontent.com/rancher/local-path-provisioner/v0.0.37/deploy/local-path-storage.yaml
        sha256: 9781b39c24f3f651bd6d6e41b561e04e4904bbdb6d4f8c7a6009df3a702dcd65
      name: storage
      patches: ''
      path: /opt/local-path-provisioner
      proxy:
        HTTPS_PROXY: http://proxy.example.com:3128
        NO_PROXY: ''
    upkeep_settings:
      python: ''
  w1:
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
      proxy:
        HTTPS_PROXY: http://proxy.example.com:3128
        NO_PROXY: ''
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
      public_ports: []
    host_settings:
      ca_bundle: ''
      inotify: false
      selinux: permissive
    images_settings:
      images:
      - registry.lab:5000/kube-proxy:v1.34.3
      - registry.lab:5000/pause:3.10.1
      - registry.lab:5000/coredns:v1.12.1
      - registry.lab:5000/calico/cni:v3.32.1
      - registry.lab:5000/calico/node:v3.32.1
      - registry.lab:5000/calico/kube-controllers:v3.32.1
      - registry.lab:5000/library/busybox:1.36.1-musl
      pull_from: {}
      registries:
      - registry.lab:5000
      runtime: containerd
    join_settings:
      address: 198.51.100.21
      ignore_preflight: []
      name: w1
      runtime: containerd
      version: 1.34.3
    kubelet_settings:
      address: 198.51.100.21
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
      proxy:
        HTTPS_PROXY: http://proxy.example.com:3128
        NO_PROXY: ''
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
    - kubernetes_packages
    - kubelet
    - images
    - join
    proxy_settings:
      ca_checksum: ''
      daemon: containerd
      direct: []
      proxy:
        HTTPS_PROXY: http://proxy.example.com:3128
        NO_PROXY: localhost,127.0.0.1,.svc,.cluster.local,198.51.100.0/24,192.168.0.0/16,10.96.0.0/12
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
- part: storage
  image: docker.io/library/busybox:1.36.1-musl
  sources:
  - registry.lab:5000/library/busybox:1.36.1-musl
- part: storage
  image: docker.io/rancher/local-path-provisioner:v0.0.37
  sources:
  - registry.lab:5000/rancher/local-path-provisioner:v0.0.37
plan:
  status: 3
  findings:
  - m1 warning br-netfilter-missing
  - m1 warning runtime-proxy-missing
  - m1 warning swap-enabled
  - w1 warning br-netfilter-missing
  - w1 warning runtime-proxy-missing
  - w1 warning swap-enabled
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
  - m1 proxy /etc/provision/containerd.env planned
  - m1 proxy /etc/systemd/system/containerd.service.d/zz-provision-proxy.conf planned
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
  - m1 kubernetes_packages /etc/apt/sources.list.d/provision-kubernetes.list planned
  - m1 kubernetes_packages packages planned
  - m1 kubernetes_packages packages planned
  - m1 kubelet /etc/provision/kubelet.d/pulls.conf planned
  - m1 kubelet /etc/systemd/system/kubelet.service.d/20-provision.conf planned
  - m1 kubelet kubelet.service planned
  - m1 images /var/lib/kubelet/config.json planned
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
  - m1 images registry.lab:5000/rancher/local-path-provisioner:v0.0.37 planned
  - m1 images registry.lab:5000/library/busybox:1.36.1-musl planned
  - m1 control_plane control plane planned
  - m1 upkeep /var/lib/provision/upkeep.pyz planned
  - m1 upkeep /etc/systemd/system/provision-backup.service planned
  - m1 upkeep /etc/systemd/system/provision-backup.timer planned
  - m1 upkeep /etc/systemd/system/provision-renew.service planned
  - m1 upkeep /etc/systemd/system/provision-renew.timer planned
  - m1 upkeep provision-backup.timer planned
  - m1 upkeep provision-renew.timer planned
  - w1 host swap planned
  - w1 host /etc/fstab planned
  - w1 host overlay planned
  - w1 host br_netfilter planned
  - w1 host net.bridge.bridge-nf-call-iptables planned
  - w1 host net.bridge.bridge-nf-call-ip6tables planned
  - w1 host net.ipv4.ip_forward planned
  - w1 host /etc/modules-load.d/provision.conf planned
  - w1 host /etc/sysctl.d/99-zz-provision.conf planned
  - w1 proxy /etc/provision/containerd.env planned
  - w1 proxy /etc/systemd/system/containerd.service.d/zz-provision-proxy.conf planned
  - w1 containerd /etc/containerd/config.toml planned
  - w1 containerd /etc/containerd/config.toml planned
  - w1 containerd /etc/containerd/config.toml planned
  - w1 containerd /etc/containerd/config.toml planned
  - w1 containerd /etc/containerd/config.toml planned
  - w1 containerd /etc/containerd/config.toml planned
  - w1 containerd /etc/containerd/certs.d/registry.lab:5000/hosts.toml planned
  - w1 containerd /etc/containerd/certs.d/registry.lab:5000/hosts.toml planned
  - w1 containerd /etc/containerd/certs.d/registry.lab:5000/hosts.toml planned
  - w1 containerd /etc/containerd/certs.d/docker.io/hosts.toml planned
  - w1 containerd containerd planned
  - w1 kubernetes_packages /etc/apt/sources.list.d/provision-kubernetes.list planned
  - w1 kubernetes_packages packages planned
  - w1 kubernetes_packages packages planned
  - w1 kubelet /etc/provision/kubelet.d/pulls.conf planned
  - w1 kubelet /etc/systemd/system/kubelet.service.d/20-provision.conf planned
  - w1 kubelet kubelet.service planned
  - w1 images /var/lib/kubelet/config.json planned
  - w1 images registry.lab:5000/kube-proxy:v1.34.3 planned
  - w1 images registry.lab:5000/pause:3.10.1 planned
  - w1 images registry.lab:5000/coredns:v1.12.1 planned
  - w1 images registry.lab:5000/calico/cni:v3.32.1 planned
  - w1 images registry.lab:5000/calico/node:v3.32.1 planned
  - w1 images registry.lab:5000/calico/kube-controllers:v3.32.1 planned
  - w1 images registry.lab:5000/library/busybox:1.36.1-musl planned
  - w1 join cluster planned
  - cluster calico calico planned
  - cluster storage storage planned
  - m1 labels node/m1 planned
  - w1 labels node/w1 planned
  playbooks:
  - snapshot
  - snapshot
  acted: []
apply:
  status: 0
  findings: []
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
  - w1 host
  - m1 proxy
  - w1 proxy
  - m1 containerd
  - w1 containerd
  - m1 kubernetes_packages
  - w1 kubernetes_packages
  - m1 kubelet
  - w1 kubelet
  - m1 images
  - w1 images
  - m1 control_plane
  - m1 calico
  - w1 join
  - m1 upkeep
  - m1 labels
  - m1 storage
files:
  m1 /etc/apt/sources.list.d/provision-kubernetes.list: cb8ac968abc3
  m1 /etc/kubernetes/pki/provision-audit-policy.yaml: d5636e635006
  m1 /etc/modules-load.d/provision.conf: 0f3881eea64d
  m1 /etc/provision/containerd.env: ab825ded563b
  m1 /etc/provision/kubelet.d/pulls.conf: e7011f8f2f4b
  m1 /etc/sysctl.d/99-zz-provision.conf: 1943ac48a346
  m1 /etc/systemd/system/containerd.service.d/zz-provision-proxy.conf: 230cfcb48e93
  m1 /etc/systemd/system/kubelet.service.d/20-provision.conf: e4ed4f4400eb
  m1 /etc/systemd/system/provision-backup.service: 639d777bfd0d
  m1 /etc/systemd/system/provision-backup.timer: 1a9e85e278f8
  m1 /etc/systemd/system/provision-renew.service: 66696a674776
  m1 /etc/systemd/system/provision-renew.timer: 5388ea51c7ec
  w1 /etc/apt/sources.list.d/provision-kubernetes.list: cb8ac968abc3
  w1 /etc/modules-load.d/provision.conf: 0f3881eea64d
  w1 /etc/provision/containerd.env: ab825ded563b
  w1 /etc/provision/kubelet.d/pulls.conf: e7011f8f2f4b
  w1 /etc/sysctl.d/99-zz-provision.conf: 1943ac48a346
  w1 /etc/systemd/system/containerd.service.d/zz-provision-proxy.conf: 230cfcb48e93
  w1 /etc/systemd/system/kubelet.service.d/20-provision.conf: bc016764b6c8
rerun:
  status: 0
  findings: []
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
  - m1 reset /var/lib/kubelet/config.json reset done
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
  - m1 reset /etc/systemd/system/containerd.service.d/zz-provision-proxy.conf reset done
  - m1 reset /etc/provision/containerd.env reset done
  - m1 reset /etc/apt/sources.list.d/provision-kubernetes.list reset done
  - m1 reset /etc/apt/keyrings/provision-kubernetes.asc reset done
  - m1 reset net.ipv4.ip_forward reset done
  - m1 reset /etc/fstab reset done
  - m1 reset /var/lib/provision reset done
  - w1 reset kubelet.service reset done
  - w1 reset pod network reset done
  - w1 reset /var/lib/kubelet reset done
  - w1 reset pod network reset done
  - w1 reset /etc/kubernetes reset done
  - w1 reset /var/lib/provision reset done
  - w1 reset /var/lib/kubelet/config.json reset done
  - w1 reset /etc/containerd/config.toml reset done
  - w1 reset /etc/containerd/config.toml reset done
  - w1 reset /etc/containerd/config.toml reset done
  - w1 reset /etc/containerd/config.toml reset done
  - w1 reset /etc/containerd/config.toml reset done
  - w1 reset /etc/containerd/config.toml reset done
  - w1 reset /etc/containerd/certs.d/registry.lab:5000/hosts.toml reset done
  - w1 reset /etc/containerd/certs.d/registry.lab:5000/hosts.toml reset done
  - w1 reset /etc/containerd/certs.d/registry.lab:5000/hosts.toml reset done
  - w1 reset /etc/containerd/certs.d/docker.io/hosts.toml reset done
  - w1 reset packages reset done
  - w1 reset /etc/modules-load.d/provision.conf reset done
  - w1 reset /etc/sysctl.d/99-zz-provision.conf reset done
  - w1 reset /etc/systemd/system/kubelet.service.d/20-provision.conf reset done
  - w1 reset /etc/provision/kubelet.d/pulls.conf reset done
  - w1 reset /etc/systemd/system/containerd.service.d/zz-provision-proxy.conf reset done
  - w1 reset /etc/provision/containerd.env reset done
  - w1 reset /etc/apt/sources.list.d/provision-kubernetes.list reset done
  - w1 reset /etc/apt/keyrings/provision-kubernetes.asc reset done
  - w1 reset net.ipv4.ip_forward reset done
  - w1 reset /etc/fstab reset done
  - w1 reset /var/lib/provision reset done
  playbooks:
  - snapshot
  - reset
  - reset
  - reset
  acted:
  - w1 reset
  - m1 reset
files left: {}
