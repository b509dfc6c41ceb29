---
# README.md describes every variable, also those that have no default.
api_front_proxy: "{{ provision_proxy | default({}) }}"
api_front_offline: false
