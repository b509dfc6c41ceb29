---
# README.md describes every variable, also those that have no default.
# The API server's.
firewall_public_ports: "{{ [6443] if 'masters' in group_names else [] }}"
# kubelet's and Calico's BGP, and etcd's between several masters.
firewall_ports: >-
  {{ [10250, 179] + ([2379, 2380] if 'masters' in group_names and groups.masters | length > 1 else []) }}
firewall_udp_ports: []
firewall_vrrp: false
