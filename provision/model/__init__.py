"""The types that the driver's layers share, and the three kinds of declaration: `Concern`, `Addon` and `Vendor`."""
