---
# README.md describes every variable, also those that have no default.
api_address_publishes: "{{ inventory_hostname in (groups.masters | default([]))[:1] }}"
api_address_name: "{{ inventory_hostname }}"
api_address_runtime: "{{ provision_runtime | default('containerd') }}"
