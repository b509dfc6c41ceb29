---
- name: Label the Nodes
  provision.cluster.labels:
    settings: "{{ labels_settings }}"
    consent: "{{ provision_consent | default([]) }}"
