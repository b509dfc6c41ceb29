# MIRROR=auto tries these in order. `prefix` goes before the whole original name of any other image,
# and `files` before a download's host and path.
---
official:
  kubernetes: registry.k8s.io
  dns: registry.k8s.io/coredns
  prefix: ""
  files: https://
  deb:
    - {minors: [24, 99], url: "https://pkgs.k8s.io/core:/stable:/v{minor}/deb/", suite: /, key: Release.key}
cn:
  kubernetes: registry.cn-hangzhou.aliyuncs.com/google_containers
  dns: registry.cn-hangzhou.aliyuncs.com/google_containers
  prefix: m.daocloud.io/
  files: https://files.m.daocloud.io/
  deb:
    - {minors: [0, 27], url: "https://mirrors.aliyun.com/kubernetes/apt/", suite: kubernetes-xenial main,
       key: doc/apt-key.gpg}
    - {minors: [28, 99], url: "https://mirrors.aliyun.com/kubernetes-new/core/stable/v{minor}/deb/", suite: /,
       key: Release.key}
