---
api-server-down:
  layer: control-plane
  cause: The API server, which everything in the cluster talks to, does not answer.
  check: >-
    A request to it. By hand: `kubectl get --raw /readyz`.
  fix: >-
    On the master, see `journalctl -u kubelet` and the logs under `/var/log/pods/kube-system_*`. From elsewhere, check
    that its port 6443 is within reach.

api-request-failed:
  layer: control-plane
  cause: The API server refused a request, or dropped it.
  check: The answer to the request, or how kubectl ended. The evidence has their own words.
  fix: Correct what the evidence names, then run the same command again.

certificates-expired:
  layer: control-plane
  cause: >-
    The cluster's parts prove who they are with certificates, most of which last one year. After that they refuse
    each other.
  check: >-
    The end dates on each node's disk, kubelet's included: an error once expired, a warning within 30 days.
    `provision certs` lists them.
  fix: Run `provision certs renew`. It also works after they have expired.

secrets-not-encrypted:
  layer: control-plane
  cause: Whoever gets etcd's disk or a snapshot of it can read every password and token in the cluster.
  check: The flag `--encryption-provider-config` of each API server. A site's own file counts too.
  fix: >-
    Run `provision apply --allow api-restart`, with every master listed and up. An adopted cluster also needs
    `HARDEN=yes`.

audit-log-missing:
  layer: control-plane
  cause: Nothing records who changed an object, entered a pod or read a Secret.
  check: The `--audit-` flags of each API server. A site's own policy counts too.
  fix: Run `provision apply --allow api-restart`. An adopted cluster also needs `HARDEN=yes`.

encryption-key-lost:
  layer: control-plane
  cause: >-
    /etc/kubernetes/pki/provision-encryption.yaml is missing on a master, and Secrets are stored with another key than
    the one that provision would write there.
  check: The key's name, with which each Secret's value in etcd begins.
  fix: Copy the file from another master, or from `control-plane.tar.gz` in a backup.

encryption-keys-differ:
  layer: control-plane
  cause: A master cannot read the Secrets that another writes with a key of its own.
  check: A fingerprint of the keys in /etc/kubernetes/pki/provision-encryption.yaml on each master.
  fix: Give the file on every master all the keys that any has, and restart the API servers.

encryption-flag-not-stored:
  layer: control-plane
  cause: >-
    The site's own encryption file is named only in the API server's static pod. kubeadm makes an upgraded or a further
    server from its stored settings, and that one could read no Secret.
  check: The static pod against `kubeadm-config` and `KUBEADM_PATCHES`. It stops an upgrade, and a master's join.
  fix: Add the flag and its volume under `apiServer`, with `kubectl -n kube-system edit configmap kubeadm-config`.

kubeadm-patch-drops-flags:
  layer: control-plane
  cause: >-
    A patch sets `command`, which replaces all the flags that kubeadm gives, or it names another encryption file. The API
    server would lose its key, and could read no Secret.
  check: The files for kube-apiserver in `KUBEADM_PATCHES`.
  fix: Give your own flags under `args`, which adds them to the command. Put further keys in provision's file.

control-plane-missing:
  layer: control-plane
  cause: There is no cluster yet to join or to test.
  check: Whether a master holds one.
  fix: Run `provision master` first.

control-plane-incomplete:
  layer: control-plane
  cause: A file that starts one of the control plane's pods is gone or unreadable.
  check: The static pods' files in /etc/kubernetes/manifests on the master.
  fix: >-
    Put the file back, or write it anew with `kubeadm init phase control-plane` or `phase etcd`, giving the cluster's
    own settings.

control-plane-proxy-leak:
  layer: control-plane
  cause: The control plane inherited a proxy from the shell that ran kubeadm, so its calls to webhooks go astray.
  check: >-
    Whether an existing control plane has proxy variables. Ours never gets any. By hand: `grep -i proxy
    /etc/kubernetes/manifests/*`.
  fix: >-
    Delete those variables from the files in /etc/kubernetes/manifests on each master. Each pod then restarts, the API
    server too.

kubeadm-leftover-state:
  layer: control-plane
  cause: Something from another cluster is in the way, and `apply` never resets a node.
  check: >-
    Whether a node holds part of another cluster, a needed port is in use, or nodes belong to a cluster that no
    master has.
  fix: >-
    Check MASTERS and WORKERS, and free any port that is named. A lost master takes `provision restore`. If the old
    cluster is of no more use, `provision reset --limit NODE` clears the node.

kubeadm-failed:
  layer: control-plane
  cause: kubeadm could not found the cluster or join the node.
  check: How it ended. The evidence has its own words.
  fix: Correct what the evidence or `journalctl -u kubelet` names, then run the same command again.

partial-run-blocks-rerun:
  layer: control-plane
  cause: A `kubeadm init` or `join` that provision started was cut short, and the node is half built.
  check: Whether the node records such a step as unfinished.
  fix: >-
    `provision apply` finishes it, with no reset.

join-token-expired:
  layer: control-plane
  cause: The cluster rejects the join token. A line from `provision master` lasts two hours.
  check: >-
    The token of the join line, or the one that a half-joined kubelet still uses. By hand: `kubeadm token list` on the
    master.
  fix: Run `provision apply`, which makes a new token. In local mode, get a new line from `provision master`.

join-token-failed:
  layer: control-plane
  cause: The master could not make a join token.
  check: How that step ended. `kubeadm token create` on the master shows the cause.
  fix: Correct any error on the master, then run the same command again.

join-line-mismatch:
  layer: control-plane
  cause: The cluster at the join line's address is not the one that printed the line.
  check: The cluster's CA, against the hash in the line.
  fix: Get a new line from `provision master`.

setting-immutable:
  layer: control-plane
  cause: env.conf asks for something that `apply` does not change in a built cluster.
  check: The version, the ranges, the runtime and node names, against those that the cluster has.
  fix: >-
    Set the key to the value that the finding gives, or remove it. A newer version takes `provision upgrade`; a
    node's runtime takes `provision remove`, then `apply`; a range takes a new cluster.

masters-even:
  layer: control-plane
  cause: >-
    etcd works while more than half of its members do, so an even number outlasts no more failures than one fewer.
  check: The number of entries in MASTERS. This is a warning.
  fix: Use one master, three or five.

etcd-member-stale:
  layer: control-plane
  cause: kubeadm joins no master while etcd counts a member that is down.
  check: etcd's members, against the masters that are about to join and those that do not answer.
  fix: Run `provision remove` for the master that is gone, then `provision apply`.

etcd-quorum-at-risk:
  layer: control-plane
  cause: Taking that master away would leave half of etcd's members, or fewer, healthy. The cluster would stop.
  check: Each member's own health, asked just before the change.
  fix: Bring the others back, or remove the dead one first. If most are gone for good, run `provision restore`.

etcd-request-failed:
  layer: control-plane
  cause: etcd refused a request, or did not answer.
  check: The answer of the etcd on the master that serves the run.
  fix: See its log under /var/log/pods there, then run the same command again.

api-vip-unusable:
  layer: control-plane
  cause: keepalived can move only a free address, and only within one subnet.
  check: Whether API_VIP is in every master's subnet, and whether something that is not ours answers there.
  fix: Choose a free address. For a load balancer that exists already, use API_ENDPOINT.

api-move-blocked:
  layer: control-plane
  cause: The API endpoint has to move, and kube-proxy would fail on a node that does not move with it.
  check: Whether the run reaches every Node of the cluster.
  fix: >-
    List every node in env.conf, bring back or remove those that are down, and run `provision apply` without
    --limit.

api-endpoint-unreachable:
  layer: control-plane
  cause: The new API endpoint does not lead to this cluster's API servers, so the node keeps the old one.
  check: A request from the node to the endpoint, verified against the cluster's authority.
  fix: Make the load balancer pass TCP through to port 6443 of the masters, and open the way to it.

remove-refused:
  layer: control-plane
  cause: The node is unknown, belongs to another cluster, or is one that the cluster cannot do without.
  check: The name against env.conf, the Nodes and etcd's members, and whether another master remains.
  fix: Follow the finding. The last master goes with `provision reset`.

renewal-impossible:
  layer: control-plane
  cause: New certificates need the authority's key, and an authority that is still valid.
  check: Whether a master in this run holds ca.key, and the authorities' end dates.
  fix: >-
    Run it on the master or in fleet mode. An expired authority must be replaced as Kubernetes' manual describes.

kubeconfig-expiring:
  layer: control-plane
  cause: A master renews its own admin.conf, but cannot reach the copy that provision keeps for your kubectl.
  check: The end date in .provision/kubeconfig, from 30 days ahead.
  fix: Run `provision apply`, which fetches it again. If the master's is as old, run `provision certs renew`.

upkeep-off:
  layer: control-plane
  cause: An adopted cluster gets no timers unasked, so provision neither backs it up nor renews its certificates.
  check: Whether the masters have the timers, or HARDEN asks for them.
  fix: Set HARDEN=yes in env.conf, then run `provision apply`.

upkeep-failed:
  layer: control-plane
  cause: >-
    A master's timer for backups, or for the renewal or approval of certificates, is off, or its last run failed or had
    to wait.
  check: >-
    The state of provision-backup.timer, provision-renew.timer and provision-approve.timer, and what each one's last run
    noted.
  fix: Correct what the evidence names, and start the service there. `provision apply` turns a timer on again.

backup-old:
  layer: control-plane
  cause: A master has made no backup of this cluster for more than two days, so a restore would lose what came since.
  check: The names of the files in /var/lib/provision/cluster-backups, against the master's clock.
  fix: Run `systemctl start provision-backup.service` there. If the master has no timers yet, run `provision apply`.

backup-unsupported:
  layer: control-plane
  cause: The cluster uses an external etcd or authority, which provision does not back up.
  check: The master's static pods, its ca.key, and kubeadm's ConfigMaps.
  fix: Back it up with its own tools. `upgrade` then takes --skip-check backup-unsupported.

backup-incomplete:
  layer: control-plane
  cause: >-
    Secrets are encrypted with a key that the backup does not hold, or that a restore would not use. Or a file that
    env.conf names cannot be read, or is past the backup's limits.
  check: >-
    The API server's --encryption-provider-config, against /etc/kubernetes and kubeadm's stored settings. The sizes of
    the named files.
  fix: >-
    Keep the key's file under /etc/kubernetes, and give the flag in the ConfigMap kubeadm-config. Keep a copy of the
    other files beside the backup.

backup-invalid:
  layer: control-plane
  cause: The file is damaged, is no backup, or comes from a newer provision.
  check: Its size limits, its format number, its fields and every checksum, before any node is contacted.
  fix: Use another copy, or upgrade provision.

restore-refused:
  layer: control-plane
  cause: A restore must stop every master's etcd, and needs a master to rebuild.
  check: Whether all of MASTERS answer, and none of them is a worker.
  fix: Take masters that are gone for good out of MASTERS.

restore-other-cluster:
  layer: control-plane
  cause: The master holds another cluster than the one that the backup is of.
  check: Its authority, against the backup's.
  fix: >-
    Check MASTERS and the file. To replace that cluster, give --skip-check restore-other-cluster; its data is kept.

restore-unfinished:
  layer: control-plane
  cause: A restore was cut short, and `apply` would found an empty cluster in its place.
  check: The note that a restore keeps on each master.
  fix: Run `provision restore` again.

upgrade-refused:
  layer: control-plane
  cause: The upgrade would go backwards, leave a node too far behind, or not fit on a disk.
  check: The versions of env.conf, the masters and every kubelet; kubelet's own flags; the room for Docker's images.
  fix: Follow the finding. No node has been changed for that version.

upgrade-unfinished:
  layer: control-plane
  cause: An upgrade was cut short or left a node out, and `apply` would replace its kubelet with no drain.
  check: The masters' versions, each kubelet's, and the note that an upgrade keeps.
  fix: Run `provision upgrade`.

kubernetes-end-of-life:
  layer: control-plane
  cause: This release of Kubernetes gets no more security fixes.
  check: Its end date, when a newer release is recommended, or when provision has chosen it for a new cluster.
  fix: For a new cluster, set K8S_VERSION to the release that the finding names, if the hardware allows a newer one.

kubernetes-version-chosen:
  layer: control-plane
  cause: K8S_VERSION is not set, so a new fleet gets the newest minor that its hosts and their add-ons support.
  check: Each node's accelerators, kernel, cgroups and containerd. A node that does not answer may have any accelerator.
  fix: Nothing. For another version, or to leave room for hardware that comes later, set K8S_VERSION.

cluster-not-ready:
  layer: control-plane
  cause: Nodes or add-ons did not become ready in time after a run.
  check: Their state at the end of the wait. The evidence lists what was not ready.
  fix: Run `provision doctor`, correct what it finds, then run the same command again.

kubeadm-folder-not-empty:
  layer: control-plane
  cause: A folder of etcd, kubeadm or kubelet holds files that would stop the node from joining, or that kubelet would run.
  check: >-
    What is in /var/lib/etcd, /etc/kubernetes and /var/lib/kubelet on a node that has not joined. A new disk's
    lost+found does no harm.
  fix: Move away what the evidence names, if it is of no use. provision deletes none of it.

etcd-alarm:
  layer: control-plane
  cause: >-
    etcd's database has reached its quota (NOSPACE), or a member's data differs from the others' (CORRUPT). Until the
    alarm is cleared the cluster answers, and stores nothing: no pod starts, and no Node's state changes.
  check: >-
    The status of etcd on a master, and the answer to a write. By hand: `etcdctl alarm list` in etcd's pod.
  fix: >-
    For NOSPACE, run `etcdctl compact`, `etcdctl defrag --cluster` and `etcdctl alarm disarm` in etcd's pod; with an
    env.conf, `provision doctor` prints the whole commands. For CORRUPT, `provision remove` that master and disarm the
    alarm, or `provision restore` a backup.

etcd-nearly-full:
  layer: control-plane
  cause: etcd's database takes 85% of its quota or more. It never gives space back by itself.
  check: The database's size on each master, against `--quota-backend-bytes` or its default of 2 GiB.
  fix: Compact and defragment it with the commands that the finding gives, or raise the quota.

api-not-writable:
  layer: control-plane
  cause: The API server answers, but etcd has lost its quorum, or its disk is full, read-only or too slow.
  check: A request to create the namespace kube-system, which a sound etcd answers with "already exists".
  fix: Bring back any master that is down, and see the logs under /var/log/pods/kube-system_etcd-* on the masters.

etcd-unsound:
  layer: control-plane
  cause: etcd 3.5 before 3.5.6 can lose or corrupt the cluster's data when it is killed under load.
  check: >-
    The etcd that the master runs. A new cluster gets 3.5.6 in place of an older one, and is refused if its bundle lacks
    that image.
  fix: >-
    For a cluster that exists, set K8S_VERSION to the last patch of its minor and run `provision upgrade`. For a new
    one, make the bundle again.

kubernetes-patch-unknown:
  layer: control-plane
  cause: The patch is newer than this provision, so its kubeadm may name another etcd or CoreDNS than was tested.
  check: Whether a new cluster's patch is beyond the last in the catalogue. This is a note.
  fix: >-
    Nothing, where the nodes can pull any of Kubernetes' images. Otherwise copy those that `kubeadm config images list`
    names to your registry, or set K8S_VERSION to an earlier patch.
