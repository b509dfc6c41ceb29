# A lab master has one slow CPU. A burst of CRDs keeps the API server from its probes, and a restart makes that worse.
---
spec:
  containers:
    - name: kube-apiserver
      env: [{name: GOGC, value: "200"}]
      livenessProbe: {periodSeconds: 30, failureThreshold: 30}
      readinessProbe: {periodSeconds: 10, failureThreshold: 30}
