---
- name: Give the API server its flags
  provision.cluster.api_server:
    settings: "{{ lookup('provision.cluster.settings', 'api_server') }}"
    consent: "{{ provision_consent | default([]) }}"
  tags: [api_server]
