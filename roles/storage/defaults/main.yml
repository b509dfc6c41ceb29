---
# README.md describes every variable, also those that have no default.
storage_name: storage
storage_images: {}
# A second default class would change where other people's claims go.
storage_class: plain
storage_path: /opt/local-path-provisioner
storage_kubelet_dir: ""
storage_cache: "{{ provision_cache | default('~/.cache/provision/downloads' | expanduser) }}"
storage_proxy: "{{ provision_proxy | default({}) }}"
storage_ca_bundle: "{{ provision_ca_bundle | default('') }}"
