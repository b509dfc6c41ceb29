---
# README.md describes every variable, also those that have no default.
gpu_plugin_name: gpu-plugin
gpu_plugin_images: {}
gpu_plugin_small: false
gpu_plugin_sharing: none
gpu_plugin_shares: 10
gpu_plugin_reserved: {}
gpu_plugin_cache: "{{ provision_cache | default('~/.cache/provision/downloads' | expanduser) }}"
gpu_plugin_proxy: "{{ provision_proxy | default({}) }}"
gpu_plugin_ca_bundle: "{{ provision_ca_bundle | default('') }}"
