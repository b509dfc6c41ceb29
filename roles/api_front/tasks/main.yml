---
- name: Set up the way to the masters
  provision.cluster.api_front:
    settings: "{{ api_front_settings | provision.cluster.with_texts('api_front') }}"
    logins: "{{ provision_logins | default({}) }}"
    consent: "{{ provision_consent | default([]) }}"
