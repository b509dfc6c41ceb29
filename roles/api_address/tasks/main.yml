---
- name: Point the node at the API endpoint
  provision.cluster.api_address:
    settings: "{{ api_address_settings | provision.cluster.with_texts('api_address') }}"
    consent: "{{ provision_consent | default([]) }}"
