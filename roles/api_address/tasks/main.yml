---
- name: Point the node at the API endpoint
  provision.cluster.api_address:
    settings: "{{ api_address_settings }}"
    consent: "{{ provision_consent | default([]) }}"
