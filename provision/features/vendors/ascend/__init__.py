"""Huawei's Ascend NPUs, with MindCluster."""
