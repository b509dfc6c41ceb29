"""Says why a cluster does not work. A `Case` is all that was seen, and `diagnosis.py` is a pure function of it."""
