#!/bin/sh
# The benchmark's baseline: what `provision apply` does to bare lab nodes, one node after another, with no checks.
# Usage: by_hand.sh KEY MANIFEST PATCHES MASTER WORKER..., on the lab's network.
set -eu
key=$1 manifest=$2 patches=$3 master=$4
shift 4
registry=registry.lab:5000
pods=192.168.0.0/16
of_all="kube-proxy:v1.34.3 pause:3.10.1 coredns:v1.12.1 calico/cni:v3.32.1 calico/node:v3.32.1 calico/kube-controllers:v3.32.1"
of_masters="kube-apiserver:v1.34.3 kube-controller-manager:v1.34.3 kube-scheduler:v1.34.3 etcd:3.6.5-0"

on() {
    host=$1
    shift
    ssh -i "$key" -o StrictHostKeyChecking=accept-new "root@$host" "export KUBECONFIG=/etc/kubernetes/admin.conf; $*"
}

# Takes a node, and the images to pull there.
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
sync --file-system /usr
mkdir -p /etc/systemd/system/kubelet.service.d
cat > /etc/systemd/system/kubelet.service.d/20-site.conf <<UNIT
[Service]
Environment="KUBELET_CONFIG_ARGS=--config=/var/lib/kubelet/config.yaml --node-ip=$1 --system-reserved=memory=128Mi"
UNIT
systemctl enable containerd kubelet
for image in $2; do
    crictl --runtime-endpoint unix:///run/containerd/containerd.sock pull $registry/\$image
done
sync --file-system /var/lib
END
}

found() {
    on "$master" sh -e <<END
mkdir -p /etc/kubernetes/pki
cat > /etc/kubernetes/pki/encryption.yaml <<YAML
apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources:
  - resources: [secrets]
    providers: [{secretbox: {keys: [{name: key1, secret: "$(head -c 32 /dev/urandom | base64)"}]}}, {identity: {}}]
YAML
cat > kubeadm.yaml <<YAML
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
patches: {directory: patches}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: 1.34.3
imageRepository: $registry
controlPlaneEndpoint: $master
networking: {podSubnet: $pods}
apiServer: {extraArgs: [{name: encryption-provider-config, value: /etc/kubernetes/pki/encryption.yaml}]}
YAML
kubeadm init --config kubeadm.yaml --ignore-preflight-errors NumCPU < /dev/null
END
}

# Two timers, and the first backup.
schedule_upkeep() {
    on "$master" sh -e <<'END'
cat > /usr/local/sbin/back-up <<'SCRIPT'
#!/bin/sh -e
cd /etc/kubernetes/pki/etcd
curl -fsS --cacert ca.crt --cert healthcheck-client.crt --key healthcheck-client.key --data '{}' \
    --output /var/backups/etcd.json https://127.0.0.1:2379/v3/maintenance/snapshot
tar -czf /var/backups/control-plane.tgz -C / etc/kubernetes var/backups/etcd.json
SCRIPT
chmod +x /usr/local/sbin/back-up
cd /etc/systemd/system
printf '[Service]\nType=oneshot\nExecStart=/usr/local/sbin/back-up\n' > back-up.service
printf '[Service]\nType=oneshot\nExecStart=/usr/bin/kubeadm certs renew all\n' > renew.service
printf '[Timer]\nOnCalendar=daily\n[Install]\nWantedBy=timers.target\n' > back-up.timer
sed s/daily/quarterly/ back-up.timer > renew.timer
systemctl enable --now back-up.timer renew.timer
systemctl start back-up.service
END
}

prepare "$master" "$of_all $of_masters"
tar -c -C "$patches" . | on "$master" 'mkdir patches; tar -x -C patches'
found
sed -e "s|quay.io/calico|$registry/calico|" -e '/value: "k8s,bgp"/a\
            - {name: IP_AUTODETECTION_METHOD, value: kubernetes-internal-ip}\
            - {name: CALICO_IPV4POOL_CIDR, value: '$pods'}' "$manifest" |
    on "$master" kubectl apply --server-side --validate=false -f -
schedule_upkeep
join=$(on "$master" kubeadm token create --print-join-command)
for worker; do
    prepare "$worker" "$of_all"
    on "$worker" "$join"
done
on "$master" kubectl label nodes --selector='!node-role.kubernetes.io/control-plane' node-role.kubernetes.io/worker=worker
on "$master" kubectl wait --for=condition=Ready nodes --all --timeout=10m
on "$master" kubectl rollout status --namespace=kube-system daemonset/calico-node daemonset/kube-proxy
on "$master" kubectl wait --namespace=kube-system --for=condition=Available deployment/coredns --timeout=10m
