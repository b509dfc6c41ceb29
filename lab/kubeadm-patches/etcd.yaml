---
spec:
  containers:
    - name: etcd
      # Three masters share two cores.
      env: [{name: ETCD_HEARTBEAT_INTERVAL, value: "500"}, {name: ETCD_ELECTION_TIMEOUT, value: "5000"}]
      livenessProbe: {periodSeconds: 30, failureThreshold: 30}
      readinessProbe: null
