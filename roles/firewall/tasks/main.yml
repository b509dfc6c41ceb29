---
- name: Open the cluster's ports
  provision.cluster.firewall:
    settings: "{{ firewall_settings }}"
    consent: "{{ provision_consent | default([]) }}"
