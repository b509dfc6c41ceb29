---
# README.md describes every variable, also those that have no default.
nvidia_driver_packages: []
nvidia_driver_evict_nouveau: false
nvidia_driver_proxy: "{{ provision_proxy | default({}) }}"
nvidia_driver_offline: false
