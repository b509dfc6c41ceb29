---
spec:
  containers:
    - name: etcd
      livenessProbe: {periodSeconds: 30, failureThreshold: 30}
      readinessProbe: null
