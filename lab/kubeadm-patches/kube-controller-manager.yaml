---
spec:
  containers:
    - name: kube-controller-manager
      livenessProbe: {periodSeconds: 30, failureThreshold: 30}
