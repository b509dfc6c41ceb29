---
- name: Label the Nodes
  provision.cluster.labels:
    settings: "{{ lookup('provision.cluster.settings', 'labels') }}"
    consent: "{{ provision_consent | default([]) }}"
  tags: [labels]
