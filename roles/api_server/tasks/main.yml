---
- name: Give the API server its flags
  provision.cluster.api_server:
    settings: "{{ api_server_settings }}"
    consent: "{{ provision_consent | default([]) }}"
