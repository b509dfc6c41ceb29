---
# README.md describes every variable, also those that have no default.
extra_manifests_name: extra-manifests
