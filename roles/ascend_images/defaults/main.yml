---
# README.md describes every variable, also those that have no default.
ascend_images_runtime: "{{ provision_runtime | default('containerd') }}"
ascend_images_cache: "{{ provision_cache | default('~/.cache/provision/downloads' | expanduser) }}"
ascend_images_proxy: "{{ provision_proxy | default({}) }}"
ascend_images_ca_bundle: "{{ provision_ca_bundle | default('') }}"
