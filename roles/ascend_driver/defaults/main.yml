---
# README.md describes every variable, also those that have no default.
ascend_driver_cache: "{{ provision_cache | default('~/.cache/provision/downloads' | expanduser) }}"
ascend_driver_proxy: "{{ provision_proxy | default({}) }}"
ascend_driver_ca_bundle: "{{ provision_ca_bundle | default('') }}"
