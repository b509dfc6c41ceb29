"""A folder for each vendor of accelerators. Its `vendor.py` is the declaration."""
