"""The add-ons that belong to no vendor."""
