---
# README.md describes every variable, also those that have no default.
volcano_name: volcano
volcano_images: {}
volcano_small: false
volcano_one_machine: false
volcano_cache: "{{ provision_cache | default('~/.cache/provision/downloads' | expanduser) }}"
volcano_proxy: "{{ provision_proxy | default({}) }}"
volcano_ca_bundle: "{{ provision_ca_bundle | default('') }}"
