---
- name: Prepare the host
  provision.cluster.host:
    settings: "{{ host_settings }}"
    consent: "{{ provision_consent | default([]) }}"
