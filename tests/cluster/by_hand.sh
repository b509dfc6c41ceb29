#!/bin/sh
# Builds a lab node as the MindIE guide's script builds a server, with no help from provision.
# Usage: by_hand.sh master|worker VERSION CALICO_VERSION. A worker is only prepared.
set -eux
role=$1 version=$2 calico=$3
registry=registry.lab:5000
pods=192.168.0.0/16

swapoff --all
sed -i '/ swap /s/^/#/' /etc/fstab
modprobe -a overlay br_netfilter
sysctl -w net.bridge.bridge-nf-call-iptables=1 net.ipv4.ip_forward=1

mkdir -p /etc/docker /etc/systemd/system/docker.service.d
cat > /etc/docker/daemon.json <<END
{"exec-opts": ["native.cgroupdriver=systemd"], "insecure-registries": ["$registry"]}
END
cat > /etc/systemd/system/docker.service.d/proxy.conf <<END
[Service]
Environment="HTTP_PROXY=http://198.51.100.1:3128" "HTTPS_PROXY=http://198.51.100.1:3128" "NO_PROXY=registry.lab"
END
echo "deb https://files.lab/k8s/v${version%.*}/deb/ /" > /etc/apt/sources.list.d/kubernetes.list
apt-get -qq update
DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends docker.io kubelet kubeadm kubectl cri-tools
systemctl daemon-reload
systemctl enable --now docker
systemctl enable kubelet

# Each image comes from a mirror, and gets the name that the cluster asks for.
{
    for image in $(kubeadm config images list --kubernetes-version "$version"); do
        case $role:$image in
            master:* | */kube-proxy:* | */pause:* | */coredns:*) echo "$registry/google_containers/${image##*/} $image" ;;
        esac
    done
    for name in cni node kube-controllers; do
        echo "$registry/calico/$name:v$calico docker.io/calico/$name:v$calico"
    done
} | xargs -n 2 -P 4 sh -c 'docker pull --quiet "$0" && docker tag "$0" "$1"'
[ "$role" = master ] || exit 0

kubeadm init --kubernetes-version "$version" --apiserver-advertise-address 198.51.100.11 --pod-network-cidr $pods \
    --ignore-preflight-errors NumCPU --patches /root/patches
export KUBECONFIG=/etc/kubernetes/admin.conf
curl --fail --silent --show-error -o calico.yaml "http://files.lab/projectcalico/calico/v$calico/manifests/calico.yaml"
cat > variables.yaml <<END
            - {name: IP_AUTODETECTION_METHOD, value: "interface=enp.*"}
            - {name: CALICO_IPV4POOL_CIDR, value: "$pods"}
END
sed -i '/value: "k8s,bgp"/r variables.yaml' calico.yaml
kubectl apply --validate=false -f calico.yaml
kubectl taint nodes --all node-role.kubernetes.io/master-
