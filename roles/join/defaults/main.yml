---
# README.md describes every variable, also those that have no default.
join_name: "{{ inventory_hostname }}"
join_runtime: "{{ provision_runtime | default('containerd') }}"
join_ignore_preflight: []
join_master: "{{ 'masters' in group_names }}"
