---
# README.md describes every variable, also those that have no default.
host_ca_bundle: "{{ provision_ca_bundle | default('') }}"
# Making it permissive lowers security, so it is never done unasked.
host_selinux: keep
host_inotify: false
