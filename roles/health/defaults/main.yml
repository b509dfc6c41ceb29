---
# README.md describes every variable, also those that have no default.
health_workloads: [kube-system/kube-proxy, kube-system/coredns]
health_trial_image: registry.k8s.io/pause:3.10.1
health_seconds: 600
