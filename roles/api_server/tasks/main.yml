---
- name: Give the API server its flags
  provision.cluster.api_server:
    settings: "{{ api_server_settings | provision.cluster.with_texts('api_server') }}"
    consent: "{{ provision_consent | default([]) }}"
