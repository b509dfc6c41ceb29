"""What a machine needs before any container runs on it."""
