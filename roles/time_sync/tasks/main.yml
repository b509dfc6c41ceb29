---
- name: Keep the clock right
  provision.cluster.time_sync:
    settings: "{{ lookup('provision.cluster.settings', 'time_sync') }}"
    logins: "{{ provision_logins | default({}) }}"
    consent: "{{ provision_consent | default([]) }}"
  tags: [time_sync]
