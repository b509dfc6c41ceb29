# kubeadm's readiness probe is a TLS handshake every second.
---
spec:
  containers:
    - name: kube-scheduler
      livenessProbe: {periodSeconds: 30, failureThreshold: 30}
      readinessProbe: null
