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
    gpu_plugin_settings:
      bundle: ''
      ca_bundle: ''
      cache: ~/.cache/provision/downloads
      images:
        k8s-device-plugin: registry.lab:5000/nvidia/k8s-device-plugin:v0.20.0
        kube-scheduler: registry.lab:5000/kube-scheduler:v1.34.3
      kubernetes: 1.34.3
      manifests:
      - urls:
        - https://raw.githubusercontent.com/NVIDIA/k8s-device-plugin/v0.20.0/deployments/static/nvidia-device-plugin.yml
        - https://files.m.daocloud.io/raw.githubusercontent.com/NVIDIA/k8s-device-plugin/v0.20.0/deployments/static/nvidia-device-plugin.yml
        sha256: 325835e0b0d9263ae673e41d878f849e880642142e9f9b15d1a3400da6a2260d
      name: gpu-plugin
      node_shares: {}
      patches: ''
      proxy: {}
      reserved: {}
      shares: 10
      sharing: none
      small: false
    health_settings:
      devices:
        w1: nvidia.com/gpu
        w2: huawei.com/Ascend910
      nodes:
      - m1
      - w1
      - w2
      schedulers:
      - volcano
      seconds: 600
      trial_image: registry.lab:5000/pause:3.10.1
      workloads:
      - kube-system/kube-proxy
      - kube-system/coredns
      - kube-system/calico-node
      - volcano-system/volcano-*
      - kube-system/ascend-device-plugin*
      - mindx-dl/clusterd
      - mindx-dl/infer-operator-manager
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
      - registry.lab:5000/ascendhub/vc-scheduler:v1.12.0-v26.1.0-alpinelatest
      - registry.lab:5000/ascendhub/vc-controller-manager:v1.12.0-v26.1.0-alpinelatest
      - registry.lab:5000/ascendhub/clusterd:v26.1.0-ubuntu22.04
      - registry.lab:5000/ascendhub/infer-operator:v26.1.0-ubuntu22.04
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
          taints:
          - node-role.kubernetes.io/control-plane
        w1:
          annotations:
            provision.cluster/devices: '{"bus": ["0000:10:00.0", "0000:11:00.0", "0000:12:00.0", "0000:13:00.0"], "format": 1, "listed": ["GPU 00000000:10:00.0", "GPU 00000000:11:00.0", "GPU 00000000:12:00.0",
              "GPU 00000000:13:00.0"], "vendor": "nvidia"}'
            provision.cluster/plugin-needs: '{"format": 1, "kubelet_dir": "", "reserved": [], "runtime": "containerd", "vendor": "nvidia"}'
          is_new: true
          labels:
            host-arch: huawei-x86
            node-role.kubernetes.io/worker: worker
            nvidia.com/gpu.count: '4'
            nvidia.com/gpu.memory: '143771'
            nvidia.com/gpu.present: 'true'
            nvidia.com/gpu.product: NVIDIA-H200
          own_taints: []
        w2:
          annotations:
            provision.cluster/devices: '{"bus": ["0000:10:00.0", "0000:11:00.0", "0000:12:00.0", "0000:13:00.0", "0000:14:00.0", "0000:15:00.0", "0000:16:00.0", "0000:17:00.0"], "format": 1, "listed": ["NPU
              0", "NPU 1", "NPU 2", "NPU 3", "NPU 4", "NPU 5", "NPU 6", "NPU 7"], "vendor": "ascend"}'
            provision.cluster/plugin-needs: '{"format": 1, "kubelet_dir": "", "reserved": [], "runtime": "containerd", "vendor": "ascend"}'
          is_new: true
          labels:
            accelerator: huawei-Ascend910
            accelerator-type: module-910b-8
            host-arch: huawei-x86
            node-role.kubernetes.io/worker: worker
            server-usage: infer
            workerselector: dls-worker-node
          own_taints: []
    mindcluster_settings:
      admission:
        complete: true
        refusal: 'Ascend''s device plugin gives NPUs only to pods that Volcano places. Give this pod spec.schedulerName: volcano, and no spec.nodeName (select the node by its label kubernetes.io/hostname).
          Name its kind of server by the nodeSelector accelerator-type: module-910b-8 with the annotation huawei.com/schedule_policy: "chip8-node8". For a Deployment whose replicas may start one by one,
          add the annotation huawei.com/schedule_minAvailable: "1" to its pods.'
        servers:
        - resource: huawei.com/Ascend910
          type: module-910b-8
          chips: 8
          policy: chip8-node8
          sp_block: false
          replica_policy: ''
          replica_chips: 0
      bundle: ''
      ca_bundle: ''
      cache: ~/.cache/provision/downloads
      cri_dockerd: false
      images:
        ascend-k8sdeviceplugin: registry.lab:5000/ascendhub/ascend-k8sdeviceplugin:v26.1.0-ubuntu22.04
        clusterd: registry.lab:5000/ascendhub/clusterd:v26.1.0-ubuntu22.04
        infer-operator: registry.lab:5000/ascendhub/infer-operator:v26.1.0-ubuntu22.04
        vc-controller-manager: registry.lab:5000/ascendhub/vc-controller-manager:v1.12.0-v26.1.0-alpinelatest
        vc-scheduler: registry.lab:5000/ascendhub/vc-scheduler:v1.12.0-v26.1.0-alpinelatest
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
      runtime: containerd
      small: false
    provision_roles:
    - host
    - firewall
    - ascend_host
    - proxy
    - containerd
    - kubernetes_packages
    - kubelet
    - images
    - control_plane
    - upkeep
    - calico
    - volcano
    - mindcluster
    - gpu_plugin
    - labels
    - health
    proxy_settings:
      ca_checksum: ''
      daemon: containerd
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
        vc-controller-manager: registry.lab:5000/ascendhub/vc-controller-manager:v1.12.0-v26.1.0-alpinelatest
        vc-scheduler: registry.lab:5000/ascendhub/vc-scheduler:v1.12.0-v26.1.0-alpinelatest
      manifests:
      - name: Ascend-mindxdl-volcano_26.1.0_linux-x86_64.zip
        urls:
        - https://gitcode.com/Ascend/mind-cluster/releases/download/v26.1.0/Ascend-mindxdl-volcano_26.1.0_linux-x86_64.zip
        sha256: ''
        instead: ASCEND_PACKAGES to its folder
        sum_file: required
        member: volcano-v1.12.0.yaml
      name: volcano
      one_machine: false
      patches: ''
      proxy: {}
      small: false
  w1:
    containerd_settings:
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
      - registry.lab:5000/nvidia/k8s-device-plugin:v0.20.0
      pull_from: {}
      registries: []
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
    - containerd
    - kubernetes_packages
    - kubelet
    - ungiven_devices
    - images
    - join
    proxy_settings:
      ca_checksum: ''
      daemon: containerd
      direct: []
      proxy: {}
    ungiven_devices_settings:
      runtime: containerd
  w2:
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
    containerd_settings:
      accelerator:
        fault: ascend-runtime-missing
        guard: true
        name: ascend
        path: /usr/local/Ascend/Ascend-Docker-Runtime/ascend-docker-runtime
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
      - registry.lab:5000/ascendhub/ascend-k8sdeviceplugin:v26.1.0-ubuntu22.04
      pull_from: {}
      registries: []
      runtime: containerd
    join_settings:
      address: 198.51.100.22
      ignore_preflight: []
      name: w2
      runtime: containerd
      version: 1.34.3
    kubelet_settings:
      address: 198.51.100.22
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
    - ascend_runtime
    - ascend_host
    - proxy
    - containerd
    - kubernetes_packages
    - kubelet
    - ungiven_devices
    - images
    - join
    proxy_settings:
      ca_checksum: ''
      daemon: containerd
      direct: []
      proxy: {}
    ungiven_devices_settings:
      runtime: containerd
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
  - m1 warning br-netfilter-missing
  - m1 warning swap-enabled
  - w1 warning br-netfilter-missing
  - w1 warning nvidia-runtime-not-default
  - w1 warning swap-enabled
  - w2 warning ascend-runtime-missing
  - w2 warning br-netfilter-missing
  - w2 warning npu-addresses-missing
  - w2 warning swap-enabled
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
  - m1 images registry.lab:5000/ascendhub/vc-scheduler:v1.12.0-v26.1.0-alpinelatest planned
  - m1 images registry.lab:5000/ascendhub/vc-controller-manager:v1.12.0-v26.1.0-alpinelatest planned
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
  - w1 nvidia_toolkit /etc/apt/sources.list.d/provision-nvidia-container-toolkit.list planned
  - w1 nvidia_toolkit packages planned
  - w1 containerd /usr/local/libexec/provision/device-guard planned
  - w1 containerd /usr/local/libexec/provision/guarded/usr/bin/nvidia-container-runtime planned
  - w1 containerd /etc/containerd/config.toml planned
  - w1 containerd /etc/containerd/config.toml planned
  - w1 containerd /etc/containerd/config.toml planned
  - w1 containerd /etc/containerd/config.toml planned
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
  - w1 containerd /etc/systemd/system/containerd.service.d/00-provision-memlock.conf planned
  - w1 containerd containerd planned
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
  - w1 images registry.lab:5000/nvidia/k8s-device-plugin:v0.20.0 planned
  - w1 join cluster planned
  - w2 host swap planned
  - w2 host /etc/fstab planned
  - w2 host overlay planned
  - w2 host br_netfilter planned
  - w2 host net.bridge.bridge-nf-call-iptables planned
  - w2 host net.bridge.bridge-nf-call-ip6tables planned
  - w2 host net.ipv4.ip_forward planned
  - w2 host /etc/modules-load.d/provision.conf planned
  - w2 host /etc/sysctl.d/99-zz-provision.conf planned
  - w2 host fs.inotify.max_user_instances planned
  - w2 host fs.inotify.max_user_watches planned
  - w2 host /etc/sysctl.d/60-provision-inotify.conf planned
  - w2 ascend_runtime /usr/local/Ascend/Ascend-Docker-Runtime planned
  - w2 ascend_host /var/log/mindx-dl planned
  - w2 ascend_host /var/log/mindx-dl/devicePlugin planned
  - w2 containerd /usr/local/libexec/provision/device-guard planned
  - w2 containerd /usr/local/libexec/provision/guarded/usr/local/Ascend/Ascend-Docker-Runtime/ascend-docker-runtime planned
  - w2 containerd /etc/containerd/config.toml planned
  - w2 containerd /etc/containerd/config.toml planned
  - w2 containerd /etc/containerd/config.toml planned
  - w2 containerd /etc/containerd/config.toml planned
  - w2 containerd /etc/containerd/config.toml planned
  - w2 containerd /etc/containerd/config.toml planned
  - w2 containerd /etc/containerd/config.toml planned
  - w2 containerd /etc/containerd/config.toml planned
  - w2 containerd /etc/containerd/config.toml planned
  - w2 containerd /etc/containerd/config.toml planned
  - w2 containerd /etc/containerd/certs.d/registry.lab:5000/hosts.toml planned
  - w2 containerd /etc/containerd/certs.d/registry.lab:5000/hosts.toml planned
  - w2 containerd /etc/containerd/certs.d/registry.lab:5000/hosts.toml planned
  - w2 containerd /etc/containerd/certs.d/docker.io/hosts.toml planned
  - w2 containerd /etc/systemd/system/containerd.service.d/00-provision-memlock.conf planned
  - w2 containerd containerd planned
  - w2 kubernetes_packages /etc/apt/sources.list.d/provision-kubernetes.list planned
  - w2 kubernetes_packages packages planned
  - w2 kubernetes_packages packages planned
  - w2 kubelet /etc/provision/kubelet.d/pulls.conf planned
  - w2 kubelet /etc/systemd/system/kubelet.service.d/20-provision.conf planned
  - w2 kubelet kubelet.service planned
  - w2 images registry.lab:5000/kube-proxy:v1.34.3 planned
  - w2 images registry.lab:5000/pause:3.10.1 planned
  - w2 images registry.lab:5000/coredns:v1.12.1 planned
  - w2 images registry.lab:5000/calico/cni:v3.32.1 planned
  - w2 images registry.lab:5000/calico/node:v3.32.1 planned
  - w2 images registry.lab:5000/calico/kube-controllers:v3.32.1 planned
  - w2 images registry.lab:5000/ascendhub/ascend-k8sdeviceplugin:v26.1.0-ubuntu22.04 planned
  - w2 join cluster planned
  - cluster calico calico planned
  - cluster volcano volcano planned
  - cluster mindcluster mindcluster planned
  - cluster gpu_plugin gpu-plugin planned
  - m1 labels node/m1 planned
  - w1 labels node/w1 planned
  - w2 labels node/w2 planned
  playbooks:
  - snapshot
  - snapshot
  acted: []
apply:
  status: 0
  findings:
  - w2 warning npu-addresses-missing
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
  - w2 host
  - w2 ascend_runtime
  - w1 nvidia_toolkit
  - m1 ascend_host
  - w2 ascend_host
  - m1 containerd
  - w1 containerd
  - w2 containerd
  - m1 kubernetes_packages
  - w1 kubernetes_packages
  - w2 kubernetes_packages
  - m1 kubelet
  - w1 kubelet
  - w2 kubelet
  - m1 images
  - w1 images
  - w2 images
  - m1 control_plane
  - m1 calico
  - w1 join
  - w2 join
  - m1 upkeep
  - m1 labels
  - m1 volcano
  - m1 mindcluster
  - m1 gpu_plugin
files:
  m1 /etc/apt/sources.list.d/provision-kubernetes.list: cb8ac968abc3
  m1 /etc/kubernetes/pki/provision-audit-policy.yaml: d5636e635006
  m1 /etc/modules-load.d/provision.conf: 0f3881eea64d
  m1 /etc/provision/kubelet.d/pulls.conf: e7011f8f2f4b
  m1 /etc/sysctl.d/99-zz-provision.conf: 1943ac48a346
  m1 /etc/systemd/system/kubelet.service.d/20-provision.conf: e4ed4f4400eb
  m1 /etc/systemd/system/provision-backup.service: 639d777bfd0d
  m1 /etc/systemd/system/provision-backup.timer: 1a9e85e278f8
  m1 /etc/systemd/system/provision-renew.service: 66696a674776
  m1 /etc/systemd/system/provision-renew.timer: 5388ea51c7ec
  w1 /etc/apt/sources.list.d/provision-kubernetes.list: cb8ac968abc3
  w1 /etc/apt/sources.list.d/provision-nvidia-container-toolkit.list: 45a0a1e420ab
  w1 /etc/modules-load.d/provision.conf: 0f3881eea64d
  w1 /etc/provision/kubelet.d/pulls.conf: e7011f8f2f4b
  w1 /etc/sysctl.d/60-provision-inotify.conf: f20bf69fc062
  w1 /etc/sysctl.d/99-zz-provision.conf: 1943ac48a346
  w1 /etc/systemd/system/containerd.service.d/00-provision-memlock.conf: b68e99ef75c2
  w1 /etc/systemd/system/kubelet.service.d/20-provision.conf: bc016764b6c8
  w2 /etc/apt/sources.list.d/provision-kubernetes.list: cb8ac968abc3
  w2 /etc/modules-load.d/provision.conf: 0f3881eea64d
  w2 /etc/provision/kubelet.d/pulls.conf: e7011f8f2f4b
  w2 /etc/sysctl.d/60-provision-inotify.conf: f20bf69fc062
  w2 /etc/sysctl.d/99-zz-provision.conf: 1943ac48a346
  w2 /etc/systemd/system/containerd.service.d/00-provision-memlock.conf: b68e99ef75c2
  w2 /etc/systemd/system/kubelet.service.d/20-provision.conf: baafad27e605
rerun:
  status: 0
  findings:
  - w2 warning npu-addresses-missing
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
  - w1 reset kubelet.service reset done
  - w1 reset pod network reset done
  - w1 reset /var/lib/kubelet reset done
  - w1 reset pod network reset done
  - w1 reset /etc/kubernetes reset done
  - w1 reset /var/lib/provision reset done
  - w1 reset /etc/containerd/config.toml reset done
  - w1 reset /etc/containerd/config.toml reset done
  - w1 reset /etc/containerd/config.toml reset done
  - w1 reset /etc/containerd/config.toml reset done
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
  - w1 reset /usr/local/libexec/provision/guarded/usr/bin/nvidia-container-runtime reset done
  - w1 reset /usr/local/libexec/provision/device-guard reset done
  - w1 reset packages reset done
  - w1 reset /etc/modules-load.d/provision.conf reset done
  - w1 reset /etc/sysctl.d/99-zz-provision.conf reset done
  - w1 reset /etc/sysctl.d/60-provision-inotify.conf reset done
  - w1 reset /etc/systemd/system/kubelet.service.d/20-provision.conf reset done
  - w1 reset /etc/provision/kubelet.d/pulls.conf reset done
  - w1 reset /etc/systemd/system/containerd.service.d/00-provision-memlock.conf reset done
  - w1 reset /etc/apt/sources.list.d/provision-kubernetes.list reset done
  - w1 reset /etc/apt/keyrings/provision-kubernetes.asc reset done
  - w1 reset /etc/apt/sources.list.d/provision-nvidia-container-toolkit.list reset done
  - w1 reset /etc/apt/keyrings/provision-nvidia-container-toolkit.asc reset done
  - w1 reset net.ipv4.ip_forward reset done
  - w1 reset fs.inotify.max_user_instances reset done
  - w1 reset fs.inotify.max_user_watches reset done
  - w1 reset /etc/fstab reset done
  - w1 reset /var/lib/provision reset done
  - w2 reset kubelet.service reset done
  - w2 reset pod network reset done
  - w2 reset /var/lib/kubelet reset done
  - w2 reset pod network reset done
  - w2 reset /etc/kubernetes reset done
  - w2 reset /var/lib/provision reset done
  - w2 reset /etc/containerd/config.toml reset done
  - w2 reset /etc/containerd/config.toml reset done
  - w2 reset /etc/containerd/config.toml reset done
  - w2 reset /etc/containerd/config.toml reset done
  - w2 reset /etc/containerd/config.toml reset done
  - w2 reset /etc/containerd/config.toml reset done
  - w2 reset /etc/containerd/config.toml reset done
  - w2 reset /etc/containerd/config.toml reset done
  - w2 reset /etc/containerd/config.toml reset done
  - w2 reset /etc/containerd/config.toml reset done
  - w2 reset /etc/containerd/certs.d/registry.lab:5000/hosts.toml reset done
  - w2 reset /etc/containerd/certs.d/registry.lab:5000/hosts.toml reset done
  - w2 reset /etc/containerd/certs.d/registry.lab:5000/hosts.toml reset done
  - w2 reset /etc/containerd/certs.d/docker.io/hosts.toml reset done
  - w2 reset /usr/local/libexec/provision/guarded/usr/local/Ascend/Ascend-Docker-Runtime/ascend-docker-runtime reset done
  - w2 reset /usr/local/libexec/provision/device-guard reset done
  - w2 reset packages reset done
  - w2 reset /etc/modules-load.d/provision.conf reset done
  - w2 reset /etc/sysctl.d/99-zz-provision.conf reset done
  - w2 reset /etc/sysctl.d/60-provision-inotify.conf reset done
  - w2 reset /etc/systemd/system/kubelet.service.d/20-provision.conf reset done
  - w2 reset /etc/provision/kubelet.d/pulls.conf reset done
  - w2 reset /etc/systemd/system/containerd.service.d/00-provision-memlock.conf reset done
  - w2 reset /etc/apt/sources.list.d/provision-kubernetes.list reset done
  - w2 reset /etc/apt/keyrings/provision-kubernetes.asc reset done
  - w2 reset net.ipv4.ip_forward reset done
  - w2 reset fs.inotify.max_user_instances reset done
  - w2 reset fs.inotify.max_user_watches reset done
  - w2 reset /etc/fstab reset done
  - w2 reset /var/lib/provision reset done
  playbooks:
  - snapshot
  - reset
  - reset
  - reset
  acted:
  - w1 reset
  - w2 reset
  - m1 reset
files left: {}
