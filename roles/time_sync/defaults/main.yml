---
# README.md describes every variable, also those that have no default.
time_sync_servers: []
time_sync_pool: false
time_sync_clients: []
time_sync_step: false
time_sync_proxy: "{{ provision_proxy | default({}) }}"
time_sync_offline: false
