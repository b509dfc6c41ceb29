# By ID in /etc/os-release, in lower case. A version's entry overrides its system's.
#   python        the version of /usr/bin/python3
#   packages      what to install for each runtime; `from_docker` lists those runtimes that come from Docker's own
#                 repository, for the RHEL release `el`
#   relatives     systems that do not name this one in ID_LIKE. They are treated as it, with a warning
#   rebuilds      the same, for those that also share its version numbers
#   codename      the word in VERSION or PRETTY_NAME that tells versions of one number apart
#   refuses_older a version before the first is of RHEL 7's age, and cannot take the packages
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
      "26.04": {release: resolute, python: "3.14"}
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
    packages: {docker: [docker-engine], containerd: [containerd.io]}
    roots: {official: "https://update.cs2c.com.cn/NS", cn: "https://update.cs2c.com.cn/NS"}
    repositories:
      - "{root}/{release}/os/adv/lic/base/$basearch/"
      - "{root}/{release}/os/adv/lic/updates/$basearch/"
    key: /etc/pki/rpm-gpg/RPM-GPG-KEY-kylin
    versions:
      v10: {release: V10/V10SP3, codename: lance, python: "3.7", el: 8, from_docker: [containerd]}
      v10-sp1: {release: V10/V10SP1.1, codename: tercel, python: "3.7", el: 8, from_docker: [containerd]}
      v10-sp2: {release: V10/V10SP2, codename: sword, python: "3.7", el: 8, from_docker: [containerd]}
      # As openEuler 24.03, which it is nearest to.
      v11: {release: V11/2503, python: "3.11", packages: {docker: [docker-engine], containerd: [containerd]}}
  rocky: &el
    family: rpm
    rebuilds: [ol]
    refuses_older: true
    packages: &dockers_own {docker: [docker-ce], containerd: [containerd.io]}
    from_docker: [docker, containerd]
    # RHEL's own need a subscription, so a bundle for it takes Rocky's too.
    roots: &rocky_roots {official: "https://dl.rockylinux.org/pub/rocky", cn: "https://mirrors.aliyun.com/rockylinux"}
    repositories: &streams ["{root}/{release}/BaseOS/$basearch/os/", "{root}/{release}/AppStream/$basearch/os/"]
    key: "{root}/RPM-GPG-KEY-Rocky-{release}"
    versions:
      "8": {release: "8", python: "3.6", el: 8}
      "9": {release: "9", python: "3.9", el: 9}
      "10": {release: "10", python: "3.12", el: 10}
  rhel: *el
  anolis:
    family: rpm
    refuses_older: true
    packages: *dockers_own
    from_docker: [docker, containerd]
    roots: {official: "https://mirrors.openanolis.cn/anolis", cn: "https://mirrors.openanolis.cn/anolis"}
    versions:
      "8": {release: "8", python: "3.6", el: 8, repositories: *streams, key: "{root}/RPM-GPG-KEY-ANOLIS"}
      "23":
        release: "23"
        python: "3.10"
        el: 9
        repositories: ["{root}/{release}/os/$basearch/os/", "{root}/{release}/updates/$basearch/os/"]
        key: /etc/pki/rpm-gpg/RPM-GPG-KEY-ANOLIS
  alinux:
    family: rpm
    refuses_older: true
    packages: *dockers_own
    from_docker: [docker, containerd]
    roots: {official: "https://mirrors.aliyun.com/alinux", cn: "https://mirrors.aliyun.com/alinux"}
    repositories:
      - "{root}/{release}/os/$basearch/"
      - "{root}/{release}/updates/$basearch/"
      - "{root}/{release}/module/$basearch/"
    key: "{root}/{release}/RPM-GPG-KEY-ALINUX-{release}"
    versions:
      "3": {release: "3", python: "3.6", el: 8}
  tencentos:
    family: rpm
    refuses_older: true
    packages: *dockers_own
    from_docker: [docker, containerd]
    # It declares RHEL 8's platform, so a bundle for it takes Rocky's.
    roots: *rocky_roots
    repositories: *streams
    key: "{root}/RPM-GPG-KEY-Rocky-{release}"
    versions:
      "3": {release: "8", python: "3.6", el: 8}
# What shows a rebuild of RHEL whatever its ID: a field of /etc/os-release, a pattern, and RHEL's release.
rhel_signs:
  - [PLATFORM_ID, 'platform:el(\d+)', '\1']
  - [PLATFORM_ID, 'platform:(an8|al8|oc8|uelc20)', "8"]
  # UOS 20's edition a. Edition e is openEuler's.
  - [VERSION_CODENAME, kongzi, "8"]
# By `uname -m`.
architectures:
  x86_64: {name: amd64, host_arch: huawei-x86}
  aarch64: {name: arm64, host_arch: huawei-arm}
