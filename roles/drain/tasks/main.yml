---
- name: Drain the nodes
  provision.cluster.drain:
    settings: "{{ drain_settings }}"
    consent: "{{ provision_consent | default([]) }}"
