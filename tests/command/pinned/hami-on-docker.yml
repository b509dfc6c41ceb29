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
      proxy: {}
      routes: mesh
      typha_replicas: 0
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
      runtime: docker
      service_cidr: 10.96.0.0/12
      version: 1.34.3
    cri_dockerd_settings:
      archive:
        instead: CRI_DOCKERD
        name: cri-dockerd-0.3.25.amd64.tgz
        sha256: adb9b9785dc10fe49107f5d9e6a62c4271d268a214b9813f5dce251afc9d78ff
        urls:
        - https://github.com/Mirantis/cri-dockerd/releases/download/v0.3.25/cri-dockerd-0.3.25.amd64.tgz
        - https://files.m.daocloud.io/github.com/Mirantis/cri-dockerd/releases/download/v0.3.25/cri-dockerd-0.3.25.amd64.tgz
      bundle: ''
      ca_bundle: ''
      cache: ~/.cache/provision/downloads
      guard_images: true
      pause_image: registry.lab:5000/pause:3.10.1
      proxy: {}
      pull_timeout: 30m
      request_timeout: 10m
    docker_settings:
      accelerator: {}
      data_root: ''
      insecure:
      - registry.lab:5000
      mirrors:
      - http://registry.lab:5000
      offline: false
      packages:
      - docker.io
      proxy: {}
      source: null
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
    gpu_plugin_settings:
      bundle: ''
      ca_bundle: ''
      cache: ~/.cache/provision/downloads
      images:
        hami: registry.lab:5000/projecthami/hami:v2.10.0
        kube-scheduler: registry.lab:5000/kube-scheduler:v1.34.3
        kube-webhook-certgen: registry.lab:5000/liangjw/kube-webhook-certgen:v1.1.1
      kubernetes: 1.34.3
      manifests:
      - urls:
        - https://project-hami.github.io/HAMi/charts/hami-2.10.0.tgz
        - https://files.m.daocloud.io/project-hami.github.io/HAMi/charts/hami-2.10.0.tgz
        sha256: e1d8429b2270da1a5c26343d6d6fd2a0099ba7b944cf0f52eb20d6b9f14e5099
        release: hami
      name: gpu-plugin
      node_shares: {}
      patches: ''
      proxy: {}
      reserved: {}
      shares: 10
      sharing: hami
      small: false
    health_settings:
      devices:
        w1: nvidia.com/gpu
      nodes:
      - m1
      - w1
      schedulers:
      - volcano
      - hami
      seconds: 600
      trial_image: registry.lab:5000/pause:3.10.1
      workloads:
      - kube-system/kube-proxy
      - kube-system/coredns
      - kube-system/calico-node
      - volcano-system/volcano-*
      - kube-system/nvidia-device-plugin-daemonset
      - kube-system/hami-*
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
      - registry.lab:5000/volcanosh/vc-scheduler:v1.15.1
      - registry.lab:5000/volcanosh/vc-controller-manager:v1.15.1
      - registry.lab:5000/volcanosh/vc-webhook-manager:v1.15.1
      - registry.lab:5000/projecthami/hami:v2.10.0
      - registry.lab:5000/liangjw/kube-webhook-certgen:v1.1.1
      pull_from: {}
      registries: []
      runtime: docker
    kubelet_settings:
      address: 198.51.100.11
      eviction_hard: memory.available<100Mi,nodefs.available<10%,nodefs.inodesFree<5%,imagefs.available<10%,imagefs.inodesFree<5%
      filesystems:
        imagefs: /var/lib/docker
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
          taints:
          - node-role.kubernetes.io/control-plane
        w1:
          annotations:
            provision.cluster/devices: '{"bus": ["0000:10:00.0", "0000:11:00.0", "0000:12:00.0", "0000:13:00.0"], "format": 1, "listed": ["GPU 00000000:10:00.0", "GPU 00000000:11:00.0", "GPU 00000000:12:00.0",
              "GPU 00000000:13:00.0"], "vendor": "nvidia"}'
            provision.cluster/plugin-needs: '{"format": 1, "kubelet_dir": "", "reserved": [], "runtime": "docker", "vendor": "nvidia"}'
          is_new: true
          labels:
            host-arch: huawei-x86
            node-role.kubernetes.io/worker: worker
            nvidia.com/gpu.count: '4'
            nvidia.com/gpu.memory: '143771'
            nvidia.com/gpu.present: 'true'
            nvidia.com/gpu.product: NVIDIA-H200
            provision.cluster/gpu-sharing: shares-10
          own_taints: []
    provision_roles:
    - host
    - firewall
    - proxy
    - docker
    - cri_dockerd
    - kubernetes_packages
    - kubelet
    - images
    - control_plane
    - upkeep
    - calico
    - volcano
    - gpu_plugin
    - labels
    - health
    proxy_settings:
      ca_checksum: ''
      daemon: docker
      direct: []
      proxy: {}
    upkeep_settings:
      python: ''
    volcano_settings:
      bundle: ''
      ca_bundle: ''
      cache: ~/.cache/provision/downloads
      images:
        vc-controller-manager: registry.lab:5000/volcanosh/vc-controller-manager:v1.15.1
        vc-scheduler: registry.lab:5000/volcanosh/vc-scheduler:v1.15.1
        vc-webhook-manager: registry.lab:5000/volcanosh/vc-webhook-manager:v1.15.1
      manifests:
      - urls:
        - https://raw.githubusercontent.com/volcano-sh/volcano/v1.15.1/installer/volcano-development.yaml
        - https://files.m.daocloud.io/raw.githubusercontent.com/volcano-sh/volcano/v1.15.1/installer/volcano-development.yaml
        sha256: b5fb45a57bcd1132be7055354999d244266873710609afd1f162005772d15c41
      name: volcano
      one_machine: false
      patches: ''
      proxy: {}
      small: false
  w1:
    cri_dockerd_settings:
      archive:
        instead: CRI_DOCKERD
        name: cri-dockerd-0.3.25.amd64.tgz
        sha256: adb9b9785dc10fe49107f5d9e6a62c4271d268a214b9813f5dce251afc9d78ff
        urls:
        - https://github.com/Mirantis/cri-dockerd/releases/download/v0.3.25/cri-dockerd-0.3.25.amd64.tgz
        - https://files.m.daocloud.io/github.com/Mirantis/cri-dockerd/releases/download/v0.3.25/cri-dockerd-0.3.25.amd64.tgz
      bundle: ''
      ca_bundle: ''
      cache: ~/.cache/provision/downloads
      guard_images: true
      pause_image: registry.lab:5000/pause:3.10.1
      proxy: {}
      pull_timeout: 30m
      request_timeout: 10m
    docker_settings:
      accelerator:
        fault: nvidia-runtime-not-default
        guard: true
        name: nvidia
        path: /usr/bin/nvidia-container-runtime
      data_root: ''
      insecure:
      - registry.lab:5000
      mirrors:
      - http://registry.lab:5000
      offline: false
      packages:
      - docker.io
      proxy: {}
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
      inotify: true
      selinux: permissive
    images_settings:
      images:
      - registry.lab:5000/kube-proxy:v1.34.3
      - registry.lab:5000/pause:3.10.1
      - registry.lab:5000/coredns:v1.12.1
      - registry.lab:5000/calico/cni:v3.32.1
      - registry.lab:5000/calico/node:v3.32.1
      - registry.lab:5000/calico/kube-controllers:v3.32.1
      - registry.lab:5000/projecthami/hami:v2.10.0
      pull_from: {}
      registries: []
      runtime: docker
    join_settings:
      address: 198.51.100.21
      ignore_preflight: []
      name: w1
      runtime: docker
      version: 1.34.3
    kubelet_settings:
      address: 198.51.100.21
      eviction_hard: memory.available<100Mi,nodefs.available<10%,nodefs.inodesFree<5%,imagefs.available<10%,imagefs.inodesFree<5%
      filesystems:
        imagefs: /var/lib/docker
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
    nvidia_driver_settings:
      evict_nouveau: false
      offline: false
      packages: []
      proxy: {}
      switches: false
      unavailable: []
    nvidia_toolkit_settings:
      offline: false
      proxy: {}
      source:
        family: deb
        key_url: https://nvidia.github.io/libnvidia-container/gpgkey
        package: nvidia-container-toolkit
        signed: index
        suite: /
        url: https://nvidia.github.io/libnvidia-container/stable/deb/amd64
        version: 1.20.0
      version: 1.20.0
    provision_roles:
    - host
    - firewall
    - nvidia_driver
    - nvidia_toolkit
    - proxy
    - docker
    - cri_dockerd
    - kubernetes_packages
    - kubelet
    - ungiven_devices
    - images
    - join
    proxy_settings:
      ca_checksum: ''
      daemon: docker
      direct: []
      proxy: {}
    ungiven_devices_settings:
      runtime: docker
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
  image: docker.io/projecthami/hami:v2.10.0
  sources:
  - registry.lab:5000/projecthami/hami:v2.10.0
- part: gpu_plugin
  image: docker.io/liangjw/kube-webhook-certgen:v1.1.1
  sources:
  - registry.lab:5000/liangjw/kube-webhook-certgen:v1.1.1
- part: verify
  image: docker.io/library/busybox:1.36.1-musl
  sources:
  - registry.lab:5000/library/busybox:1.36.1-musl
plan:
  status: 3
  findings:
  - m1 warning br-netfilter-missing
  - m1 warning swap-enabled
  - w1 warning br-netfilter-missing
  - w1 warning nvidia-runtime-not-default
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
  - m1 docker /etc/docker/daemon.json planned
  - m1 docker /etc/docker/daemon.json planned
  - m1 docker /etc/docker/daemon.json planned
  - m1 docker /etc/docker/daemon.json planned
  - m1 docker docker planned
  - m1 cri_dockerd /etc/provision/image-guard.py planned
  - m1 cri_dockerd /etc/systemd/system/provision-image-guard.service planned
  - m1 cri_dockerd provision-image-guard.service planned
  - m1 cri_dockerd provision-image-guard.service planned
  - m1 cri_dockerd /usr/local/bin/cri-dockerd planned
  - m1 cri_dockerd /etc/systemd/system/cri-docker.service planned
  - m1 cri_dockerd cri-docker.service planned
  - m1 cri_dockerd cri-docker.service planned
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
  - m1 images registry.lab:5000/volcanosh/vc-scheduler:v1.15.1 planned
  - m1 images registry.lab:5000/volcanosh/vc-controller-manager:v1.15.1 planned
  - m1 images registry.lab:5000/volcanosh/vc-webhook-manager:v1.15.1 planned
  - m1 images registry.lab:5000/projecthami/hami:v2.10.0 planned
  - m1 images registry.lab:5000/liangjw/kube-webhook-certgen:v1.1.1 planned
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
  - w1 host fs.inotify.max_user_instances planned
  - w1 host fs.inotify.max_user_watches planned
  - w1 host /etc/sysctl.d/60-provision-inotify.conf planned
  - w1 nvidia_toolkit /etc/apt/sources.list.d/provision-nvidia-container-toolkit.list planned
  - w1 nvidia_toolkit packages planned
  - w1 docker /usr/local/libexec/provision/device-guard planned
  - w1 docker /usr/local/libexec/provision/guarded/usr/bin/nvidia-container-runtime planned
  - w1 docker /etc/docker/daemon.json planned
  - w1 docker /etc/docker/daemon.json planned
  - w1 docker /etc/docker/daemon.json planned
  - w1 docker /etc/docker/daemon.json planned
  - w1 docker /etc/docker/daemon.json planned
  - w1 docker /etc/docker/daemon.json planned
  - w1 docker /etc/systemd/system/docker.service.d/00-provision-memlock.conf planned
  - w1 docker /etc/systemd/system/containerd.service.d/00-provision-memlock.conf planned
  - w1 docker docker planned
  - w1 cri_dockerd /etc/provision/image-guard.py planned
  - w1 cri_dockerd /etc/systemd/system/provision-image-guard.service planned
  - w1 cri_dockerd provision-image-guard.service planned
  - w1 cri_dockerd provision-image-guard.service planned
  - w1 cri_dockerd /usr/local/bin/cri-dockerd planned
  - w1 cri_dockerd /etc/systemd/system/cri-docker.service planned
  - w1 cri_dockerd cri-docker.service planned
  - w1 cri_dockerd cri-docker.service planned
  - w1 kubernetes_packages /etc/apt/sources.list.d/provision-kubernetes.list planned
  - w1 kubernetes_packages packages planned
  - w1 kubernetes_packages packages planned
  - w1 kubelet /etc/provision/kubelet.d/pulls.conf planned
  - w1 kubelet /etc/systemd/system/kubelet.service.d/20-provision.conf planned
  - w1 kubelet kubelet.service planned
  - w1 images registry.lab:5000/kube-proxy:v1.34.3 planned
  - w1 images registry.lab:5000/pause:3.10.1 planned
  - w1 images registry.lab:5000/coredns:v1.12.1 planned
  - w1 images registry.lab:5000/calico/cni:v3.32.1 planned
  - w1 images registry.lab:5000/calico/node:v3.32.1 planned
  - w1 images registry.lab:5000/calico/kube-controllers:v3.32.1 planned
  - w1 images registry.lab:5000/projecthami/hami:v2.10.0 planned
  - w1 join cluster planned
  - cluster calico calico planned
  - cluster volcano volcano planned
  - cluster gpu_plugin gpu-plugin planned
  - m1 labels node/m1 planned
  - w1 labels node/w1 planned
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
  - w1 nvidia_toolkit
  - m1 docker
  - w1 docker
  - m1 cri_dockerd
  - w1 cri_dockerd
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
  - m1 volcano
  - m1 gpu_plugin
files:
  m1 /etc/apt/sources.list.d/provision-kubernetes.list: cb8ac968abc3
  m1 /etc/kubernetes/pki/provision-audit-policy.yaml: d5636e635006
  m1 /etc/modules-load.d/provision.conf: 0f3881eea64d
  m1 /etc/provision/image-guard.py: 5946d2806077
  m1 /etc/provision/kubelet.d/pulls.conf: e7011f8f2f4b
  m1 /etc/sysctl.d/99-zz-provision.conf: 1943ac48a346
  m1 /etc/systemd/system/cri-docker.service: 2f98048ad9b9
  m1 /etc/systemd/system/kubelet.service.d/20-provision.conf: 111462840b63
  m1 /etc/systemd/system/provision-backup.service: 639d777bfd0d
  m1 /etc/systemd/system/provision-backup.timer: 1a9e85e278f8
  m1 /etc/systemd/system/provision-image-guard.service: ee6168c53093
  m1 /etc/systemd/system/provision-renew.service: 66696a674776
  m1 /etc/systemd/system/provision-renew.timer: 5388ea51c7ec
  w1 /etc/apt/sources.list.d/provision-kubernetes.list: cb8ac968abc3
  w1 /etc/apt/sources.list.d/provision-nvidia-container-toolkit.list: 45a0a1e420ab
  w1 /etc/modules-load.d/provision.conf: 0f3881eea64d
  w1 /etc/provision/image-guard.py: 5946d2806077
  w1 /etc/provision/kubelet.d/pulls.conf: e7011f8f2f4b
  w1 /etc/sysctl.d/60-provision-inotify.conf: f20bf69fc062
  w1 /etc/sysctl.d/99-zz-provision.conf: 1943ac48a346
  w1 /etc/systemd/system/containerd.service.d/00-provision-memlock.conf: b68e99ef75c2
  w1 /etc/systemd/system/cri-docker.service: 2f98048ad9b9
  w1 /etc/systemd/system/docker.service.d/00-provision-memlock.conf: b68e99ef75c2
  w1 /etc/systemd/system/kubelet.service.d/20-provision.conf: b507a679cc35
  w1 /etc/systemd/system/provision-image-guard.service: ee6168c53093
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
  - m1 reset /etc/systemd/system/cri-docker.service reset done
  - m1 reset /etc/systemd/system/provision-image-guard.service reset done
  - m1 reset /etc/docker/daemon.json reset done
  - m1 reset /etc/docker/daemon.json reset done
  - m1 reset /etc/docker/daemon.json reset done
  - m1 reset /etc/docker/daemon.json reset done
  - m1 reset packages reset done
  - m1 reset /etc/modules-load.d/provision.conf reset done
  - m1 reset /etc/sysctl.d/99-zz-provision.conf reset done
  - m1 reset /etc/systemd/system/kubelet.service.d/20-provision.conf reset done
  - m1 reset /etc/provision/kubelet.d/pulls.conf reset done
  - m1 reset /etc/apt/sources.list.d/provision-kubernetes.list reset done
  - m1 reset /etc/apt/keyrings/provision-kubernetes.asc reset done
  - m1 reset /etc/fstab reset done
  - m1 reset /var/lib/provision reset done
  - w1 reset kubelet.service reset done
  - w1 reset pod network reset done
  - w1 reset /var/lib/kubelet reset done
  - w1 reset pod network reset done
  - w1 reset /etc/kubernetes reset done
  - w1 reset /var/lib/provision reset done
  - w1 reset /etc/systemd/system/cri-docker.service reset done
  - w1 reset /etc/systemd/system/provision-image-guard.service reset done
  - w1 reset /etc/docker/daemon.json reset done
  - w1 reset /etc/docker/daemon.json reset done
  - w1 reset /etc/docker/daemon.json reset done
  - w1 reset /etc/docker/daemon.json reset done
  - w1 reset /etc/docker/daemon.json reset done
  - w1 reset /etc/docker/daemon.json reset done
  - w1 reset /usr/local/libexec/provision/guarded/usr/bin/nvidia-container-runtime reset done
  - w1 reset /usr/local/libexec/provision/device-guard reset done
  - w1 reset packages reset done
  - w1 reset /etc/modules-load.d/provision.conf reset done
  - w1 reset /etc/sysctl.d/99-zz-provision.conf reset done
  - w1 reset /etc/sysctl.d/60-provision-inotify.conf reset done
  - w1 reset /etc/systemd/system/kubelet.service.d/20-provision.conf reset done
  - w1 reset /etc/provision/kubelet.d/pulls.conf reset done
  - w1 reset /etc/systemd/system/docker.service.d/00-provision-memlock.conf reset done
  - w1 reset /etc/systemd/system/containerd.service.d/00-provision-memlock.conf reset done
  - w1 reset /etc/apt/sources.list.d/provision-kubernetes.list reset done
  - w1 reset /etc/apt/keyrings/provision-kubernetes.asc reset done
  - w1 reset /etc/apt/sources.list.d/provision-nvidia-container-toolkit.list reset done
  - w1 reset /etc/apt/keyrings/provision-nvidia-container-toolkit.asc reset done
  - w1 reset fs.inotify.max_user_instances reset done
  - w1 reset fs.inotify.max_user_watches reset done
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
