inventory:
  m1:
    ascend_host_settings:
      logs:
        clusterd: 9000
        infer-operator: 0
        volcano-controller: 9000
        volcano-scheduler: 9000
    calico_settings:
      autodetection: kubernetes-internal-ip
      bundle: ''
      ca_bundle: ''
      cache: ~/.cache/provision/downloads
      images:
        cni: registry.lab:5000/calico/cni:v3.24.5
        kube-controllers: registry.lab:5000/calico/kube-controllers:v3.24.5
        node: registry.lab:5000/calico/node:v3.24.5
      manifest:
        sha256: 1e8825b3bc56bd1b2a7565783630a97a09a4fd9f92767d013e4201cf8f88812c
        urls:
        - https://raw.githubusercontent.com/projectcalico/calico/v3.24.5/manifests/calico.yaml
        - https://files.m.daocloud.io/raw.githubusercontent.com/projectcalico/calico/v3.24.5/manifests/calico.yaml
      mtu: 0
      name: calico
      patches: ''
      pod_cidr: 192.168.0.0/16
      proxy: {}
      routes: mesh
      typha_replicas: 0
    control_plane_settings:
      address: 198.51.100.11
      api_features: []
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
      version: 1.23.17
    docker_settings:
      accelerator: {}
      data_root: ''
      dockershim: true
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
    health_settings:
      devices:
        w1: huawei.com/Ascend310P
      nodes:
      - m1
      - w1
      schedulers:
      - volcano
      seconds: 600
      trial_image: registry.lab:5000/pause:3.6
      workloads:
      - kube-system/kube-proxy
      - kube-system/coredns
      - kube-system/calico-node
      - volcano-system/volcano-*
      - kube-system/ascend-device-plugin*
      - mindx-dl/clusterd
      - mindx-dl/infer-operator-manager
    host_settings:
      ca_bundle: ''
      inotify: false
      selinux: permissive
    images_settings:
      images:
      - registry.lab:5000/kube-apiserver:v1.23.17
      - registry.lab:5000/kube-controller-manager:v1.23.17
      - registry.lab:5000/kube-scheduler:v1.23.17
      - registry.lab:5000/kube-proxy:v1.23.17
      - registry.lab:5000/etcd:3.5.6-0
      - registry.lab:5000/pause:3.6
      - registry.lab:5000/coredns:v1.8.6
      - registry.lab:5000/calico/cni:v3.24.5
      - registry.lab:5000/calico/node:v3.24.5
      - registry.lab:5000/calico/kube-controllers:v3.24.5
      - registry.lab:5000/ascendhub/vc-scheduler:v1.9.0-v26.1.0-alpinelatest
      - registry.lab:5000/ascendhub/vc-controller-manager:v1.9.0-v26.1.0-alpinelatest
      - registry.lab:5000/ascendhub/clusterd:v26.1.0-ubuntu22.04
      - registry.lab:5000/ascendhub/infer-operator:v26.1.0-ubuntu22.04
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
        image-pull-progress-deadline: 30m
        runtime-request-timeout: 10m
        serialize-image-pulls: 'false'
        system-reserved: cpu=1200m,memory=9152Mi
      guard_images: true
      keep_images: false
      max_parallel_pulls: 0
      resolv_conf: /etc/resolv.conf
      root_dir: ''
    kubernetes_packages_settings:
      offline: false
      proxy: {}
      source:
        family: deb
        key_url: https://files.lab/k8s/v1.23/deb/Release.key
        package: kubeadm
        renewed_key_urls:
        - https://files.lab/k8s/v1.36/deb/Release.key
        - https://files.lab/k8s/v1.35/deb/Release.key
        - https://files.lab/k8s/v1.34/deb/Release.key
        - https://files.lab/k8s/v1.33/deb/Release.key
        - https://files.lab/k8s/v1.32/deb/Release.key
        - https://files.lab/k8s/v1.31/deb/Release.key
        - https://files.lab/k8s/v1.30/deb/Release.key
        - https://files.lab/k8s/v1.29/deb/Release.key
        - https://files.lab/k8s/v1.28/deb/Release.key
        - https://files.lab/k8s/v1.27/deb/Release.key
        - https://files.lab/k8s/v1.26/deb/Release.key
        - https://files.lab/k8s/v1.25/deb/Release.key
        - https://files.lab/k8s/v1.24/deb/Release.key
        - https://files.lab/k8s/v1.37/deb/Release.key
        - https://files.lab/k8s/v1.38/deb/Release.key
        - https://files.lab/k8s/v1.39/deb/Release.key
        - https://files.lab/k8s/v1.40/deb/Release.key
        - https://files.lab/k8s/v1.41/deb/Release.key
        - https://files.lab/k8s/v1.42/deb/Release.key
        suite: /
        url: https://files.lab/k8s/v1.23/deb/
        version: 1.23.17
      version: 1.23.17
    labels_settings:
      nodes:
        m1:
          labels:
            host-arch: huawei-x86
            masterselector: dls-master-node
            node-role.kubernetes.io/control-plane: ''
            node-role.kubernetes.io/master: ''
          taints:
          - node-role.kubernetes.io/master
        w1:
          annotations:
            provision.cluster/devices: '{"bus": ["0000:10:00.0", "0000:11:00.0", "0000:12:00.0", "0000:13:00.0"], "format": 1, "listed": ["NPU 0", "NPU 1", "NPU 2", "NPU 3"], "vendor": "ascend"}'
            provision.cluster/plugin-needs: '{"format": 1, "kubelet_dir": "", "reserved": [], "runtime": "docker", "vendor": "ascend"}'
          is_new: true
          labels:
            accelerator: huawei-Ascend310P
            host-arch: huawei-x86
            node-role.kubernetes.io/worker: worker
            workerselector: dls-worker-node
          own_taints: []
    mindcluster_settings:
      bundle: ''
      ca_bundle: ''
      cache: ~/.cache/provision/downloads
      cri_dockerd: false
      images:
        ascend-k8sdeviceplugin: registry.lab:5000/ascendhub/ascend-k8sdeviceplugin:v26.1.0-ubuntu22.04
        clusterd: registry.lab:5000/ascendhub/clusterd:v26.1.0-ubuntu22.04
        infer-operator: registry.lab:5000/ascendhub/infer-operator:v26.1.0-ubuntu22.04
        vc-controller-manager: registry.lab:5000/ascendhub/vc-controller-manager:v1.9.0-v26.1.0-alpinelatest
        vc-scheduler: registry.lab:5000/ascendhub/vc-scheduler:v1.9.0-v26.1.0-alpinelatest
      kubelet_dir: ''
      manifests:
      - name: Ascend-mindxdl-device-plugin_26.1.0_linux-x86_64.zip
        urls:
        - https://gitcode.com/Ascend/mind-cluster/releases/download/v26.1.0/Ascend-mindxdl-device-plugin_26.1.0_linux-x86_64.zip
        sha256: ''
        instead: ASCEND_PACKAGES to its folder
        sum_file: required
        member: device-plugin-volcano-v26.1.0.yaml
      - name: Ascend-mindxdl-clusterd_26.1.0_linux-x86_64.zip
        urls:
        - https://gitcode.com/Ascend/mind-cluster/releases/download/v26.1.0/Ascend-mindxdl-clusterd_26.1.0_linux-x86_64.zip
        sha256: ''
        instead: ASCEND_PACKAGES to its folder
        sum_file: required
        member: clusterd-v26.1.0.yaml
      - name: Ascend-mindxdl-infer-operator_26.1.0_linux-x86_64.zip
        urls:
        - https://gitcode.com/Ascend/mind-cluster/releases/download/v26.1.0/Ascend-mindxdl-infer-operator_26.1.0_linux-x86_64.zip
        sha256: ''
        instead: ASCEND_PACKAGES to its folder
        sum_file: required
        member: infer-operator-v26.1.0.yaml
      name: mindcluster
      patches: ''
      proxy: {}
      runtime: docker
      small: false
    provision_roles:
    - host
    - firewall
    - ascend_host
    - proxy
    - docker
    - kubernetes_packages
    - kubelet
    - images
    - control_plane
    - upkeep
    - calico
    - volcano
    - mindcluster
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
        ascend-k8sdeviceplugin: registry.lab:5000/ascendhub/ascend-k8sdeviceplugin:v26.1.0-ubuntu22.04
        clusterd: registry.lab:5000/ascendhub/clusterd:v26.1.0-ubuntu22.04
        infer-operator: registry.lab:5000/ascendhub/infer-operator:v26.1.0-ubuntu22.04
        vc-controller-manager: registry.lab:5000/ascendhub/vc-controller-manager:v1.9.0-v26.1.0-alpinelatest
        vc-scheduler: registry.lab:5000/ascendhub/vc-scheduler:v1.9.0-v26.1.0-alpinelatest
      manifests:
      - name: Ascend-mindxdl-volcano_26.1.0_linux-x86_64.zip
        urls:
        - https://gitcode.com/Ascend/mind-cluster/releases/download/v26.1.0/Ascend-mindxdl-volcano_26.1.0_linux-x86_64.zip
        sha256: ''
        instead: ASCEND_PACKAGES to its folder
        sum_file: required
        member: volcano-v1.9.0.yaml
      name: volcano
      one_machine: false
      patches: ''
      proxy: {}
      small: false
  w1:
    ascend_host_settings:
      logs:
        devicePlugin: 0
    ascend_runtime_settings:
      accept_eula: true
      bundle: ''
      ca_bundle: ''
      cache: ~/.cache/provision/downloads
      installer:
        instead: ASCEND_PACKAGES to its folder
        name: Ascend-docker-runtime_26.1.0_linux-x86_64.run
        sha256: ''
        sum_file: required
        urls:
        - https://gitcode.com/Ascend/mind-cluster/releases/download/v26.1.0/Ascend-docker-runtime_26.1.0_linux-x86_64.run
      proxy: {}
      version: 26.1.0
    docker_settings:
      accelerator:
        fault: ascend-runtime-missing
        guard: true
        name: ascend
        path: /usr/local/Ascend/Ascend-Docker-Runtime/ascend-docker-runtime
      data_root: ''
      dockershim: true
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
      - registry.lab:5000/kube-proxy:v1.23.17
      - registry.lab:5000/pause:3.6
      - registry.lab:5000/coredns:v1.8.6
      - registry.lab:5000/calico/cni:v3.24.5
      - registry.lab:5000/calico/node:v3.24.5
      - registry.lab:5000/calico/kube-controllers:v3.24.5
      - registry.lab:5000/ascendhub/ascend-k8sdeviceplugin:v26.1.0-ubuntu22.04
      pull_from: {}
      registries: []
      runtime: docker
    join_settings:
      address: 198.51.100.21
      ignore_preflight: []
      name: w1
      runtime: docker
      version: 1.23.17
    kubelet_settings:
      address: 198.51.100.21
      eviction_hard: memory.available<100Mi,nodefs.available<10%,nodefs.inodesFree<5%,imagefs.available<10%,imagefs.inodesFree<5%
      filesystems:
        imagefs: /var/lib/docker
        nodefs: /var/lib/kubelet
      flags:
        image-pull-progress-deadline: 30m
        runtime-request-timeout: 10m
        serialize-image-pulls: 'false'
        system-reserved: cpu=1200m,memory=9152Mi
      guard_images: true
      keep_images: false
      max_parallel_pulls: 0
      resolv_conf: /etc/resolv.conf
      root_dir: ''
    kubernetes_packages_settings:
      offline: false
      proxy: {}
      source:
        family: deb
        key_url: https://files.lab/k8s/v1.23/deb/Release.key
        package: kubeadm
        renewed_key_urls:
        - https://files.lab/k8s/v1.36/deb/Release.key
        - https://files.lab/k8s/v1.35/deb/Release.key
        - https://files.lab/k8s/v1.34/deb/Release.key
        - https://files.lab/k8s/v1.33/deb/Release.key
        - https://files.lab/k8s/v1.32/deb/Release.key
        - https://files.lab/k8s/v1.31/deb/Release.key
        - https://files.lab/k8s/v1.30/deb/Release.key
        - https://files.lab/k8s/v1.29/deb/Release.key
        - https://files.lab/k8s/v1.28/deb/Release.key
        - https://files.lab/k8s/v1.27/deb/Release.key
        - https://files.lab/k8s/v1.26/deb/Release.key
        - https://files.lab/k8s/v1.25/deb/Release.key
        - https://files.lab/k8s/v1.24/deb/Release.key
        - https://files.lab/k8s/v1.37/deb/Release.key
        - https://files.lab/k8s/v1.38/deb/Release.key
        - https://files.lab/k8s/v1.39/deb/Release.key
        - https://files.lab/k8s/v1.40/deb/Release.key
        - https://files.lab/k8s/v1.41/deb/Release.key
        - https://files.lab/k8s/v1.42/deb/Release.key
        suite: /
        url: https://files.lab/k8s/v1.23/deb/
        version: 1.23.17
      version: 1.23.17
    provision_roles:
    - host
    - firewall
    - ascend_runtime
    - ascend_host
    - proxy
    - docker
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
  image: registry.k8s.io/kube-apiserver:v1.23.17
  sources:
  - registry.lab:5000/kube-apiserver:v1.23.17
- part: kubernetes
  image: registry.k8s.io/kube-controller-manager:v1.23.17
  sources:
  - registry.lab:5000/kube-controller-manager:v1.23.17
- part: kubernetes
  image: registry.k8s.io/kube-scheduler:v1.23.17
  sources:
  - registry.lab:5000/kube-scheduler:v1.23.17
- part: kubernetes
  image: registry.k8s.io/kube-proxy:v1.23.17
  sources:
  - registry.lab:5000/kube-proxy:v1.23.17
- part: kubernetes
  image: registry.k8s.io/etcd:3.5.6-0
  sources:
  - registry.lab:5000/etcd:3.5.6-0
- part: kubernetes
  image: registry.k8s.io/pause:3.6
  sources:
  - registry.lab:5000/pause:3.6
- part: kubernetes
  image: registry.k8s.io/coredns/coredns:v1.8.6
  sources:
  - registry.lab:5000/coredns:v1.8.6
- part: calico
  image: docker.io/calico/cni:v3.24.5
  sources:
  - registry.lab:5000/calico/cni:v3.24.5
- part: calico
  image: docker.io/calico/node:v3.24.5
  sources:
  - registry.lab:5000/calico/node:v3.24.5
- part: calico
  image: docker.io/calico/kube-controllers:v3.24.5
  sources:
  - registry.lab:5000/calico/kube-controllers:v3.24.5
- part: calico
  image: docker.io/calico/typha:v3.24.5
  sources:
  - registry.lab:5000/calico/typha:v3.24.5
- part: rdma_plugin
  image: ghcr.io/mellanox/k8s-rdma-shared-dev-plugin:v1.5.3
  sources:
  - registry.lab:5000/mellanox/k8s-rdma-shared-dev-plugin:v1.5.3
- part: mindcluster
  image: swr.cn-south-1.myhuaweicloud.com/ascendhub/ascend-k8sdeviceplugin:v26.1.0-ubuntu22.04
  sources:
  - registry.lab:5000/ascendhub/ascend-k8sdeviceplugin:v26.1.0-ubuntu22.04
- part: mindcluster
  image: swr.cn-south-1.myhuaweicloud.com/ascendhub/vc-scheduler:v1.9.0-v26.1.0-alpinelatest
  sources:
  - registry.lab:5000/ascendhub/vc-scheduler:v1.9.0-v26.1.0-alpinelatest
- part: mindcluster
  image: swr.cn-south-1.myhuaweicloud.com/ascendhub/vc-controller-manager:v1.9.0-v26.1.0-alpinelatest
  sources:
  - registry.lab:5000/ascendhub/vc-controller-manager:v1.9.0-v26.1.0-alpinelatest
- part: mindcluster
  image: swr.cn-south-1.myhuaweicloud.com/ascendhub/clusterd:v26.1.0-ubuntu22.04
  sources:
  - registry.lab:5000/ascendhub/clusterd:v26.1.0-ubuntu22.04
- part: mindcluster
  image: swr.cn-south-1.myhuaweicloud.com/ascendhub/infer-operator:v26.1.0-ubuntu22.04
  sources:
  - registry.lab:5000/ascendhub/infer-operator:v26.1.0-ubuntu22.04
- part: volcano
  image: docker.io/volcanosh/vc-scheduler:v1.7.0
  sources:
  - registry.lab:5000/volcanosh/vc-scheduler:v1.7.0
- part: volcano
  image: docker.io/volcanosh/vc-controller-manager:v1.7.0
  sources:
  - registry.lab:5000/volcanosh/vc-controller-manager:v1.7.0
- part: volcano
  image: docker.io/volcanosh/vc-webhook-manager:v1.7.0
  sources:
  - registry.lab:5000/volcanosh/vc-webhook-manager:v1.7.0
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
  - None warning kubernetes-end-of-life
  - m1 warning br-netfilter-missing
  - m1 warning swap-enabled
  - w1 warning ascend-runtime-missing
  - w1 warning br-netfilter-missing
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
  - m1 ascend_host hwMindX planned
  - m1 ascend_host /var/log/mindx-dl planned
  - m1 ascend_host /var/log/mindx-dl/volcano-scheduler planned
  - m1 ascend_host /var/log/mindx-dl/volcano-controller planned
  - m1 ascend_host /var/log/mindx-dl/clusterd planned
  - m1 ascend_host /var/log/mindx-dl/infer-operator planned
  - m1 docker /etc/docker/daemon.json planned
  - m1 docker /etc/docker/daemon.json planned
  - m1 docker /etc/docker/daemon.json planned
  - m1 docker /etc/docker/daemon.json planned
  - m1 docker /etc/systemd/system/docker.service.d/10-provision-api.conf planned
  - m1 docker docker planned
  - m1 kubernetes_packages /etc/apt/sources.list.d/provision-kubernetes.list planned
  - m1 kubernetes_packages packages planned
  - m1 kubernetes_packages packages planned
  - m1 kubelet /etc/provision/image-guard.py planned
  - m1 kubelet /etc/systemd/system/provision-image-guard.service planned
  - m1 kubelet provision-image-guard.service planned
  - m1 kubelet provision-image-guard.service planned
  - m1 kubelet /etc/systemd/system/kubelet.service.d/20-provision.conf planned
  - m1 kubelet kubelet.service planned
  - m1 images registry.lab:5000/kube-apiserver:v1.23.17 planned
  - m1 images registry.lab:5000/kube-controller-manager:v1.23.17 planned
  - m1 images registry.lab:5000/kube-scheduler:v1.23.17 planned
  - m1 images registry.lab:5000/kube-proxy:v1.23.17 planned
  - m1 images registry.lab:5000/etcd:3.5.6-0 planned
  - m1 images registry.lab:5000/pause:3.6 planned
  - m1 images registry.lab:5000/coredns:v1.8.6 planned
  - m1 images registry.lab:5000/calico/cni:v3.24.5 planned
  - m1 images registry.lab:5000/calico/node:v3.24.5 planned
  - m1 images registry.lab:5000/calico/kube-controllers:v3.24.5 planned
  - m1 images registry.lab:5000/ascendhub/vc-scheduler:v1.9.0-v26.1.0-alpinelatest planned
  - m1 images registry.lab:5000/ascendhub/vc-controller-manager:v1.9.0-v26.1.0-alpinelatest planned
  - m1 images registry.lab:5000/ascendhub/clusterd:v26.1.0-ubuntu22.04 planned
  - m1 images registry.lab:5000/ascendhub/infer-operator:v26.1.0-ubuntu22.04 planned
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
  - w1 ascend_runtime /usr/local/Ascend/Ascend-Docker-Runtime planned
  - w1 ascend_host /var/log/mindx-dl planned
  - w1 ascend_host /var/log/mindx-dl/devicePlugin planned
  - w1 docker /usr/local/libexec/provision/device-guard planned
  - w1 docker /usr/local/libexec/provision/guarded/usr/local/Ascend/Ascend-Docker-Runtime/ascend-docker-runtime planned
  - w1 docker /etc/docker/daemon.json planned
  - w1 docker /etc/docker/daemon.json planned
  - w1 docker /etc/docker/daemon.json planned
  - w1 docker /etc/docker/daemon.json planned
  - w1 docker /etc/docker/daemon.json planned
  - w1 docker /etc/docker/daemon.json planned
  - w1 docker /etc/systemd/system/docker.service.d/00-provision-memlock.conf planned
  - w1 docker /etc/systemd/system/containerd.service.d/00-provision-memlock.conf planned
  - w1 docker /etc/systemd/system/docker.service.d/10-provision-api.conf planned
  - w1 docker docker planned
  - w1 kubernetes_packages /etc/apt/sources.list.d/provision-kubernetes.list planned
  - w1 kubernetes_packages packages planned
  - w1 kubernetes_packages packages planned
  - w1 kubelet /etc/provision/image-guard.py planned
  - w1 kubelet /etc/systemd/system/provision-image-guard.service planned
  - w1 kubelet provision-image-guard.service planned
  - w1 kubelet provision-image-guard.service planned
  - w1 kubelet /etc/systemd/system/kubelet.service.d/20-provision.conf planned
  - w1 kubelet kubelet.service planned
  - w1 images registry.lab:5000/kube-proxy:v1.23.17 planned
  - w1 images registry.lab:5000/pause:3.6 planned
  - w1 images registry.lab:5000/coredns:v1.8.6 planned
  - w1 images registry.lab:5000/calico/cni:v3.24.5 planned
  - w1 images registry.lab:5000/calico/node:v3.24.5 planned
  - w1 images registry.lab:5000/calico/kube-controllers:v3.24.5 planned
  - w1 images registry.lab:5000/ascendhub/ascend-k8sdeviceplugin:v26.1.0-ubuntu22.04 planned
  - w1 join cluster planned
  - cluster calico calico planned
  - cluster volcano volcano planned
  - cluster mindcluster mindcluster planned
  - m1 labels node/m1 planned
  - w1 labels node/w1 planned
  playbooks:
  - snapshot
  - snapshot
  acted: []
apply:
  status: 0
  findings:
  - None warning kubernetes-end-of-life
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
  - w1 ascend_runtime
  - m1 ascend_host
  - w1 ascend_host
  - m1 docker
  - w1 docker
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
  - m1 mindcluster
files:
  m1 /etc/apt/sources.list.d/provision-kubernetes.list: 13dca0c6ea80
  m1 /etc/kubernetes/pki/provision-audit-policy.yaml: d5636e635006
  m1 /etc/modules-load.d/provision.conf: 0f3881eea64d
  m1 /etc/provision/image-guard.py: 5946d2806077
  m1 /etc/sysctl.d/99-zz-provision.conf: 1943ac48a346
  m1 /etc/systemd/system/docker.service.d/10-provision-api.conf: 12476481a21f
  m1 /etc/systemd/system/kubelet.service.d/20-provision.conf: 68a33555669c
  m1 /etc/systemd/system/provision-backup.service: 639d777bfd0d
  m1 /etc/systemd/system/provision-backup.timer: 1a9e85e278f8
  m1 /etc/systemd/system/provision-image-guard.service: ee6168c53093
  m1 /etc/systemd/system/provision-renew.service: 66696a674776
  m1 /etc/systemd/system/provision-renew.timer: 5388ea51c7ec
  w1 /etc/apt/sources.list.d/provision-kubernetes.list: 13dca0c6ea80
  w1 /etc/modules-load.d/provision.conf: 0f3881eea64d
  w1 /etc/provision/image-guard.py: 5946d2806077
  w1 /etc/sysctl.d/60-provision-inotify.conf: f20bf69fc062
  w1 /etc/sysctl.d/99-zz-provision.conf: 1943ac48a346
  w1 /etc/systemd/system/containerd.service.d/00-provision-memlock.conf: b68e99ef75c2
  w1 /etc/systemd/system/docker.service.d/00-provision-memlock.conf: b68e99ef75c2
  w1 /etc/systemd/system/docker.service.d/10-provision-api.conf: 12476481a21f
  w1 /etc/systemd/system/kubelet.service.d/20-provision.conf: d91bced2621e
  w1 /etc/systemd/system/provision-image-guard.service: ee6168c53093
rerun:
  status: 0
  findings:
  - None warning kubernetes-end-of-life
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
  - m1 reset /etc/systemd/system/provision-image-guard.service reset done
  - m1 reset /etc/docker/daemon.json reset done
  - m1 reset /etc/docker/daemon.json reset done
  - m1 reset /etc/docker/daemon.json reset done
  - m1 reset /etc/docker/daemon.json reset done
  - m1 reset packages reset done
  - m1 reset /etc/modules-load.d/provision.conf reset done
  - m1 reset /etc/sysctl.d/99-zz-provision.conf reset done
  - m1 reset /etc/systemd/system/kubelet.service.d/20-provision.conf reset done
  - m1 reset /etc/systemd/system/docker.service.d/10-provision-api.conf reset done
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
  - w1 reset /etc/systemd/system/provision-image-guard.service reset done
  - w1 reset /etc/docker/daemon.json reset done
  - w1 reset /etc/docker/daemon.json reset done
  - w1 reset /etc/docker/daemon.json reset done
  - w1 reset /etc/docker/daemon.json reset done
  - w1 reset /etc/docker/daemon.json reset done
  - w1 reset /etc/docker/daemon.json reset done
  - w1 reset /usr/local/libexec/provision/guarded/usr/local/Ascend/Ascend-Docker-Runtime/ascend-docker-runtime reset done
  - w1 reset /usr/local/libexec/provision/device-guard reset done
  - w1 reset packages reset done
  - w1 reset /etc/modules-load.d/provision.conf reset done
  - w1 reset /etc/sysctl.d/99-zz-provision.conf reset done
  - w1 reset /etc/sysctl.d/60-provision-inotify.conf reset done
  - w1 reset /etc/systemd/system/kubelet.service.d/20-provision.conf reset done
  - w1 reset /etc/systemd/system/docker.service.d/10-provision-api.conf reset done
  - w1 reset /etc/systemd/system/docker.service.d/00-provision-memlock.conf reset done
  - w1 reset /etc/systemd/system/containerd.service.d/00-provision-memlock.conf reset done
  - w1 reset /etc/apt/sources.list.d/provision-kubernetes.list reset done
  - w1 reset /etc/apt/keyrings/provision-kubernetes.asc reset done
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
