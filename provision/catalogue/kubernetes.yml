# One entry for each minor. `etcd` and `coredns` give the tag that kubeadm uses from each patch on.
# `newest` is the last patch that is known. `make catalogue` brings the entries up to date.
---
# The MindIE guide's minor, which local mode installs when K8S_VERSION is not set.
local_default: "1.23"
# The newest minor that both vendors' accelerator components support. Only an older K8S_VERSION is warned of.
recommended: "1.34"
# The first 3.5 that etcd's maintainers advise for production. Earlier ones can corrupt their data in a crash.
sound_etcd: 3.5.6-0
minors:
  "1.23": {newest: 17, end_of_life: 2023-02-28, calico: 3.24.5, pause: "3.6", coredns: {0: v1.8.6},
           etcd: {0: 3.5.1-0, 14: 3.5.5-0, 15: 3.5.6-0}}
  "1.24": {newest: 17, end_of_life: 2023-07-28, calico: 3.24.5, pause: "3.7", coredns: {0: v1.8.6},
           etcd: {0: 3.5.3-0, 8: 3.5.5-0, 9: 3.5.6-0}}
  "1.25": {newest: 16, end_of_life: 2023-10-28, calico: 3.26.5, pause: "3.8", coredns: {0: v1.9.3},
           etcd: {0: 3.5.4-0, 4: 3.5.5-0, 5: 3.5.6-0, 15: 3.5.9-0}}
  "1.26": {newest: 15, end_of_life: 2024-02-28, calico: 3.26.5, pause: "3.9", coredns: {0: v1.9.3},
           etcd: {0: 3.5.6-0, 10: 3.5.9-0, 13: 3.5.10-0}}
  "1.27": {newest: 16, end_of_life: 2024-06-28, calico: 3.26.5, pause: "3.9", coredns: {0: v1.10.1},
           etcd: {0: 3.5.7-0, 7: 3.5.9-0, 10: 3.5.10-0, 12: 3.5.12-0}}
  "1.28": {newest: 15, end_of_life: 2024-10-28, calico: 3.26.5, pause: "3.9", coredns: {0: v1.10.1},
           etcd: {0: 3.5.9-0, 6: 3.5.10-0, 8: 3.5.12-0, 14: 3.5.15-0}}
  "1.29": {newest: 15, end_of_life: 2025-02-28, calico: 3.28.5, pause: "3.9", coredns: {0: v1.11.1},
           etcd: {0: 3.5.10-0, 3: 3.5.12-0, 9: 3.5.15-0, 11: 3.5.16-0}}
  "1.30": {newest: 14, end_of_life: 2025-07-28, calico: 3.28.5, pause: "3.9", coredns: {0: v1.11.1, 5: v1.11.3},
           etcd: {0: 3.5.12-0, 5: 3.5.15-0}}
  "1.31": {newest: 14, end_of_life: 2025-11-28, calico: 3.30.7, pause: "3.10", coredns: {0: v1.11.1, 1: v1.11.3},
           etcd: {0: 3.5.15-0, 14: 3.5.24-0}}
  "1.32": {newest: 13, end_of_life: 2026-02-28, calico: 3.30.7, pause: "3.10", coredns: {0: v1.11.3},
           etcd: {0: 3.5.16-0, 10: 3.5.24-0}, kernel: "4.19"}
  "1.33": {newest: 13, end_of_life: 2026-06-28, calico: 3.30.7, pause: "3.10", coredns: {0: v1.12.0},
           etcd: {0: 3.5.21-0, 6: 3.5.24-0}}
  "1.34": {newest: 11, end_of_life: 2026-10-27, calico: 3.32.1, pause: 3.10.1, coredns: {0: v1.12.1},
           etcd: {0: 3.6.4-0, 2: 3.6.5-0}}
  "1.35": {newest: 9, end_of_life: 2027-02-28, calico: 3.32.1, pause: 3.10.1, coredns: {0: v1.13.1},
           etcd: {0: 3.6.6-0}, cgroup_v2: true}
  "1.36": {newest: 4, end_of_life: 2027-06-28, calico: 3.32.1, pause: 3.10.2, coredns: {0: v1.14.2},
           etcd: {0: 3.6.8-0}, cgroup_v2: true, containerd_2: true}
# Released, and refused. One moves up to `minors` once it has its tags, a Calico that supports it, and a trial.
later:
  "1.37": {newest: 4, end_of_life: 2027-10-28}
  "1.38": {newest: 0, end_of_life: 2028-02-28}
