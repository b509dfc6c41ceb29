---
etcd-alarm:
  layer: control-plane
  cause: >-
    etcd's database has reached its quota (NOSPACE), or a member's data differs from the others' (CORRUPT). Until the
    alarm is cleared the cluster answers, and stores nothing: no pod starts, and no Node's state changes.
  check: >-
    The status of etcd on a master, and the answer to a write. By hand: `etcdctl alarm list` in etcd's pod.
  fix: >-
    For NOSPACE, run `etcdctl compact`, `etcdctl defrag --cluster` and `etcdctl alarm disarm` in etcd's pod; with an
    env.conf, `provision doctor` prints the whole commands. For CORRUPT, `provision remove` that master, or
    `provision restore` a backup.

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
