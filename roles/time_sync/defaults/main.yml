---
# README.md describes every variable, also those that have no default.
time_sync_servers: []
# With neither servers nor the pool, chrony would have no source.
time_sync_pool: "{{ time_sync_servers | length == 0 }}"
time_sync_clients: []
time_sync_stratum: 10
time_sync_joining: false
time_sync_step: false
time_sync_proxy: "{{ provision_proxy | default({}) }}"
time_sync_offline: false
