---
- name: Prepare the host
  provision.cluster.host:
    settings: "{{ lookup('provision.cluster.settings', 'host') }}"
    consent: "{{ provision_consent | default([]) }}"
  tags: [host]
