---
- name: Open the cluster's ports
  provision.cluster.firewall:
    settings: "{{ lookup('provision.cluster.settings', 'firewall') }}"
    consent: "{{ provision_consent | default([]) }}"
  tags: [firewall]
