"""Turns bare GPU and NPU servers into a Kubernetes cluster, and keeps it that way."""
