---
- name: Open the cluster's ports
  provision.cluster.firewall:
    settings: "{{ firewall_settings | provision.cluster.with_texts('firewall') }}"
    consent: "{{ provision_consent | default([]) }}"
