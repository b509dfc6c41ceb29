---
# README.md describes every variable, also those that have no default.
# The runtime that this play sets up.
proxy_daemon: >-
  {{ provision_runtime | default('docker' if 'provision.cluster.docker' in ansible_play_role_names else 'containerd') }}
proxy_proxy: "{{ provision_proxy | default({}) }}"
proxy_ca_checksum: "{{ provision_ca_bundle | hash('sha256') if provision_ca_bundle | default('') else '' }}"
