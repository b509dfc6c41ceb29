"""Carries commands out. `phases/` holds the phases that commands list, and the files beside it are their tools.

To *observe* is to take a snapshot of the nodes. To *assess* is to observe, check and plan, which changes nothing.
"""
