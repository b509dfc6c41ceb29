"""The container runtime, its proxy and its images."""
