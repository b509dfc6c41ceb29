---
# README.md describes every variable, also those that have no default.
calico_name: calico
calico_images: {}
calico_autodetection: kubernetes-internal-ip
calico_mtu: 0
calico_cache: "{{ provision_cache | default('~/.cache/provision/downloads' | expanduser) }}"
calico_proxy: "{{ provision_proxy | default({}) }}"
calico_ca_bundle: "{{ provision_ca_bundle | default('') }}"
