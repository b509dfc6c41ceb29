---
- name: Prepare the host
  provision.cluster.host:
    settings: "{{ host_settings | provision.cluster.with_texts('host') }}"
    consent: "{{ provision_consent | default([]) }}"
