---
manifest: raw.githubusercontent.com/projectcalico/calico/v{version}/manifests/calico.yaml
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
  3.24.5: {registry: docker.io, sha256: 1e8825b3bc56bd1b2a7565783630a97a09a4fd9f92767d013e4201cf8f88812c}
  3.26.5: {registry: docker.io, sha256: 2468a8c939658b959860b0e78c3d2f420c53bb08af7511f3d335e051f9db8b22}
  3.28.5: {registry: docker.io, sha256: 206678e7adb2e931bb97385300c408490635616f371941d68468207d6e0f9713}
  3.30.7: {registry: docker.io, sha256: ed105288f27c7ba4cae143bcaa3f6425f02d84fa94a4786cc8e3d371412c1a36}
  3.32.1: {registry: quay.io, sha256: a1df919d9721cf667accdc3e72848911b0cb25cfab7d2478ad0c996302c95744}
# DaemonSets that show another pod network.
rivals: [kube-flannel, cilium, weave-net, canal, kube-router, kube-ovn-cni, antrea-agent, calico-node]
