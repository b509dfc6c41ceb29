---
# README.md describes every variable, also those that have no default.
bundle_packages_cache: "{{ provision_cache | default('~/.cache/provision/downloads' | expanduser) }}"
