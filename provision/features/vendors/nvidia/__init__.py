"""NVIDIA's GPUs, with its device plugin or HAMi."""
