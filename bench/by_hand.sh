#!/bin/sh
# The benchmark's baseline: what `provision apply` does to bare lab nodes, one node after another, with no checks.
# Usage: by_hand.sh KEY MANIFEST PATCHES MASTER WORKER..., on the lab's network.
set -eu
key=$1 manifest=$2 patches=$3 master=$4
shift 4
registry=registry.lab:5000
pods=192.168.0.0/16

on() {
    host=$1
    shift
    ssh -i "$key" -o StrictHostKeyChecking=accept-new "root@$host" "export KUBECONFIG=/etc/kubernetes/admin.conf; $*"
}

prepare() {
    on "$1" sh -e <<END
swapoff --all
sed -i '/ swap /s/^/#/' /etc/fstab
printf 'overlay\nbr_netfilter\n' > /etc/modules-load.d/k8s.conf
modprobe -a overlay br_netfilter
printf 'net.bridge.bridge-nf-call-iptables = 1\nnet.ipv4.ip_forward = 1\n' > /etc/sysctl.d/k8s.conf
sysctl -q -p /etc/sysctl.d/k8s.conf
mkdir -p /etc/containerd/certs.d/$registry /etc/apt/keyrings
echo '[host."http://$registry"]' > /etc/containerd/certs.d/$registry/hosts.toml
cat > /etc/containerd/config.toml <<TOML
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$registry/pause:3.10.1"
registry.config_path = "/etc/containerd/certs.d"
containerd.runtimes.runc = {runtime_type = "io.containerd.runc.v2", options = {SystemdCgroup = true}}
TOML
curl -fsS -o /etc/apt/keyrings/k8s.asc http://files.lab/k8s/v1.34/deb/Release.key
echo 'deb [signed-by=/etc/apt/keyrings/k8s.asc] http://files.lab/k8s/v1.34/deb/ /' > /etc/apt/sources.list.d/k8s.list
apt-get -qq update
DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends -o Dpkg::Options::=--force-confold \
    containerd kubelet kubeadm kubectl cri-tools < /dev/null
apt-mark hold kubelet kubeadm kubectl
systemctl enable containerd kubelet
END
}

prepare "$master"
tar -c -C "$patches" . | on "$master" 'mkdir patches; tar -x -C patches'
on "$master" kubeadm init --kubernetes-version 1.34.3 --image-repository $registry --pod-network-cidr $pods \
    --control-plane-endpoint "$master" --ignore-preflight-errors NumCPU --patches patches
sed -e "s|quay.io/calico|$registry/calico|" -e '/value: "k8s,bgp"/a\
            - {name: IP_AUTODETECTION_METHOD, value: kubernetes-internal-ip}\
            - {name: CALICO_IPV4POOL_CIDR, value: '$pods'}' "$manifest" |
    on "$master" kubectl apply --server-side --validate=false -f -
join=$(on "$master" kubeadm token create --print-join-command)
for worker; do
    prepare "$worker"
    on "$worker" "$join"
done
on "$master" kubectl label nodes --selector='!node-role.kubernetes.io/control-plane' node-role.kubernetes.io/worker=worker
on "$master" kubectl wait --for=condition=Ready nodes --all --timeout=10m
on "$master" kubectl rollout status --namespace=kube-system daemonset/calico-node daemonset/kube-proxy
on "$master" kubectl wait --namespace=kube-system --for=condition=Available deployment/coredns --timeout=10m
