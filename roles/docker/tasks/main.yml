---
- name: Merge our settings into Docker's
  provision.cluster.docker:
    settings: "{{ docker_settings | provision.cluster.with_texts('docker') }}"
    logins: "{{ provision_logins | default({}) }}"
    consent: "{{ provision_consent | default([]) }}"
