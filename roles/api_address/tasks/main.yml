---
- name: Point the node at the API endpoint
  provision.cluster.api_address:
    settings: "{{ lookup('provision.cluster.settings', 'api_address') }}"
    consent: "{{ provision_consent | default([]) }}"
  tags: [api_address]
