# By ID in /etc/os-release, in lower case. A version's entry overrides its system's.
#   python        the version of /usr/bin/python3
#   packages      what to install for each runtime; `from_docker` lists those runtimes that come from Docker's own
#                 repository, for the RHEL release `el`
#   relatives     systems that do not name this one in ID_LIKE. They are treated as it, with a warning
#   roots, repositories, key
#                 where a bundle gets the packages' dependencies. An architecture may have its own `roots`
---
systems:
  debian:
    family: deb
    packages: {docker: [docker.io], containerd: [containerd]}
    roots: {official: "http://deb.debian.org/debian", cn: "http://mirrors.aliyun.com/debian"}
    repositories: ["{root} {release} main", "{root} {release}-updates main"]
    key: /usr/share/keyrings/debian-archive-keyring.gpg
    versions:
      "12": {release: bookworm, python: "3.11"}
      "13": {release: trixie, python: "3.13", packages: {docker: [docker.io, docker-cli], containerd: [containerd]}}
  ubuntu:
    family: deb
    packages: {docker: [docker.io], containerd: [containerd]}
    roots: {official: "http://archive.ubuntu.com/ubuntu", cn: "http://mirrors.aliyun.com/ubuntu"}
    arm64:
      roots: {official: "http://ports.ubuntu.com/ubuntu-ports", cn: "http://mirrors.aliyun.com/ubuntu-ports"}
    repositories:
      - "{root} {release} main restricted universe multiverse"
      - "{root} {release}-updates main restricted universe multiverse"
    key: /usr/share/keyrings/ubuntu-archive-keyring.gpg
    versions:
      "20.04": {release: focal, python: "3.8"}
      "22.04": {release: jammy, python: "3.10"}
      "24.04": {release: noble, python: "3.12"}
  openeuler:
    family: rpm
    relatives: [euleros, hce, ctyunos, bclinux, culinux, uos]
    roots: {official: "https://repo.openeuler.org", cn: "https://repo.huaweicloud.com/openeuler"}
    repositories:
      - "{root}/openEuler-{release}/everything/$basearch/"
      - "{root}/openEuler-{release}/update/$basearch/"
    key: "{root}/openEuler-{release}/OS/{machine}/RPM-GPG-KEY-openEuler"
    versions:
      # Its own containerd is 1.2.
      "22.03": {release: 22.03-LTS-SP4, python: "3.9", el: 8, from_docker: [containerd],
                packages: {docker: [docker-engine], containerd: [containerd.io]}}
      "24.03": {release: 24.03-LTS-SP2, python: "3.11", packages: {docker: [docker-engine], containerd: [containerd]}}
  kylin:
    family: rpm
    roots: {official: "https://update.cs2c.com.cn/NS/V10", cn: "https://update.cs2c.com.cn/NS/V10"}
    repositories:
      - "{root}/{release}/os/adv/lic/base/$basearch/"
      - "{root}/{release}/os/adv/lic/updates/$basearch/"
    key: /etc/pki/rpm-gpg/RPM-GPG-KEY-kylin
    versions:
      v10: {release: V10SP3, python: "3.7", el: 8, from_docker: [containerd],
            packages: {docker: [docker-engine], containerd: [containerd.io]}}
  rocky: &el
    family: rpm
    relatives: [ol]
    packages: {docker: [docker-ce], containerd: [containerd.io]}
    from_docker: [docker, containerd]
    # RHEL's own need a subscription, so a bundle for it takes Rocky's too.
    roots: {official: "https://dl.rockylinux.org/pub/rocky", cn: "https://mirrors.aliyun.com/rockylinux"}
    repositories: ["{root}/{release}/BaseOS/$basearch/os/", "{root}/{release}/AppStream/$basearch/os/"]
    key: "{root}/RPM-GPG-KEY-Rocky-{release}"
    versions:
      "8": {release: "8", python: "3.6", el: 8}
      "9": {release: "9", python: "3.9", el: 9}
  rhel: *el
# By `uname -m`.
architectures:
  x86_64: {name: amd64, host_arch: huawei-x86}
  aarch64: {name: arm64, host_arch: huawei-arm}
