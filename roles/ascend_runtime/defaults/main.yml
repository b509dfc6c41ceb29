---
# README.md describes every variable, also those that have no default.
ascend_runtime_accept_eula: false
ascend_runtime_cache: "{{ provision_cache | default('~/.cache/provision/downloads' | expanduser) }}"
ascend_runtime_proxy: "{{ provision_proxy | default({}) }}"
ascend_runtime_ca_bundle: "{{ provision_ca_bundle | default('') }}"
