---
npu-pod-incomplete:
  layer: pod
  cause: >-
    A pod asks for NPUs, and lacks a field that Volcano or Ascend's device plugin needs. It stays Pending, or ends in
    `UnexpectedAdmissionError` with "not get valid pod".
  check: Its scheduler, selector and annotations, against the kinds of server that could take it.
  fix: >-
    Give the pod, or its workload's pod template, the fields that the message names, and create it again. `provision
    apply` ends with a pod that works on this cluster.
