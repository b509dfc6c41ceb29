---
- name: Set up the way to the masters
  provision.cluster.api_front:
    settings: "{{ lookup('provision.cluster.settings', 'api_front') }}"
    logins: "{{ provision_logins | default({}) }}"
    consent: "{{ provision_consent | default([]) }}"
  tags: [api_front]
