---
# README.md describes every variable, also those that have no default.
images_runtime: "{{ provision_runtime | default('containerd') }}"
images_cache: "{{ provision_cache | default('~/.cache/provision/downloads' | expanduser) }}"
