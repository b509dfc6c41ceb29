---
# README.md describes every variable, also those that have no default.
mindcluster_name: mindcluster
mindcluster_images: {}
mindcluster_small: false
mindcluster_runtime: "{{ provision_runtime | default('containerd') }}"
mindcluster_kubelet_dir: ""
mindcluster_cache: "{{ provision_cache | default('~/.cache/provision/downloads' | expanduser) }}"
mindcluster_proxy: "{{ provision_proxy | default({}) }}"
mindcluster_ca_bundle: "{{ provision_ca_bundle | default('') }}"
mindcluster_cri_dockerd: "{{ mindcluster_runtime == 'docker' }}"
