"""Kubernetes itself on a node: packages, kubelet, membership and the masters' upkeep."""
