# A lab master has one slow CPU. A burst of CRDs keeps the API server from its probes, and a restart makes that worse.
---
spec:
  containers:
    - name: kube-apiserver
      # See packaging/whole-pages.c.
      env: [{name: WHOLE_PAGES, value: "yes"}]
      securityContext: {capabilities: {add: [IPC_LOCK]}}
      livenessProbe: {periodSeconds: 30, failureThreshold: 30}
      readinessProbe: {periodSeconds: 10, failureThreshold: 30}
