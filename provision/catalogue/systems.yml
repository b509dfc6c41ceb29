---
# By ID in /etc/os-release. A system that names one of these in ID_LIKE is treated as it, with a warning.
systems:
  debian: {versions: ["12", "13"], packages: {docker: [docker.io], containerd: [containerd]},
           overrides: {"13": {docker: [docker.io, docker-cli]}}}
  ubuntu: {versions: ["20.04", "22.04", "24.04"], packages: {docker: [docker.io], containerd: [containerd]}}
# By `uname -m`.
architectures:
  x86_64: {name: amd64, host_arch: huawei-x86}
  aarch64: {name: arm64, host_arch: huawei-arm}
