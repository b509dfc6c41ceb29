"""Prints docs/env-conf.md."""

from provision.config.docs import render_reference

print(render_reference(), end="")
