---
- name: Drain the nodes
  provision.cluster.drain:
    settings: "{{ lookup('provision.cluster.settings', 'drain') }}"
    consent: "{{ provision_consent | default([]) }}"
  tags: [drain]
