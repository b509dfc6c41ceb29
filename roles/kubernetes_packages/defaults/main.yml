---
# README.md describes every variable, also those that have no default.
kubernetes_packages_proxy: "{{ provision_proxy | default({}) }}"
kubernetes_packages_offline: false
