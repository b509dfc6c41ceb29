---
# README.md describes every variable, also those that have no default.
nvidia_toolkit_proxy: "{{ provision_proxy | default({}) }}"
nvidia_toolkit_offline: false
