---
- name: Merge our settings into Docker's
  provision.cluster.docker:
    settings: "{{ docker_settings }}"
    logins: "{{ provision_logins | default({}) }}"
    consent: "{{ provision_consent | default([]) }}"
