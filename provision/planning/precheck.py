"""Runs every check: the declared ones, and the one that needs the plan."""

from provision.checks import run_checks

__all__ = ["run_checks"]
