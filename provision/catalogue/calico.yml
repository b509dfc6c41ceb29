---
manifest: raw.githubusercontent.com/projectcalico/calico/v{version}/manifests/calico.yaml
typha_manifest: raw.githubusercontent.com/projectcalico/calico/v{version}/manifests/calico-typha.yaml
images: [cni, node, kube-controllers]
# How Calico finds the hosts' MTU, from each release on: the least of the `links` with these names, and with `only_up`
# only of those with a carrier. It takes `mtu_fallback` when none is left.
mtu_rules:
  3.24.5: {links: "^((en|wl|ww|sl|ib)[opsx].*|(eth|wlan|wwan).*)", only_up: false}
  3.26.5: {links: "^((en|wl|ww|sl|ib)[Pcopsx].*|(eth|wlan|wwan).*)", only_up: false}
  3.28.5: {links: "^((en|wl|ww|sl|ib)[Pcopsvx].*|(eth|wlan|wwan).*)", only_up: true}
# From this release on, its programs stop at once on an x86 CPU without x86-64-v2's instructions.
x86_64_v2_from: 3.31.0
mtu_fallback: 1460
tunnel_overhead: 20
releases:
  3.24.5:
    registry: docker.io
    sha256: 1e8825b3bc56bd1b2a7565783630a97a09a4fd9f92767d013e4201cf8f88812c
    typha_sha256: f1adec1a87b043e47e4b6b8cf798f4ddcfedb3cdd1c52a3a6612bfc1940fab47
  3.26.5:
    registry: docker.io
    sha256: 2468a8c939658b959860b0e78c3d2f420c53bb08af7511f3d335e051f9db8b22
    typha_sha256: 581fb773a10c224a0dd3c23e8ebd7ba7a468465a44c328b7ccdc66f58cb0b086
  3.28.5:
    registry: docker.io
    sha256: 206678e7adb2e931bb97385300c408490635616f371941d68468207d6e0f9713
    typha_sha256: 0126ae47ad72cd8c6266f5ea07a299c0ab0ff56a6f06743d26494b10291080f0
  3.30.7:
    registry: docker.io
    sha256: ed105288f27c7ba4cae143bcaa3f6425f02d84fa94a4786cc8e3d371412c1a36
    typha_sha256: a11fc074d2f7197e38af5fefdc58697e881da8eadc0778f2493a18a0a5908cfd
  3.32.1:
    registry: quay.io
    sha256: a1df919d9721cf667accdc3e72848911b0cb25cfab7d2478ad0c996302c95744
    typha_sha256: 7ecc42a5ca2bd47764384f5c52b89b007c06cbf907fd3214c1cf4abc75ead76f
# DaemonSets that show another pod network.
rivals: [kube-flannel, cilium, weave-net, canal, kube-router, kube-ovn-cni, antrea-agent, calico-node]
