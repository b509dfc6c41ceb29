"""Declares each command: its phases in order, and its traits. `provision/cli.py` has their options."""
