---
# README.md describes every variable, also those that have no default.
ungiven_devices_runtime: "{{ provision_runtime | default('containerd') }}"
