---
- name: Merge our settings into Docker's
  provision.cluster.docker:
    settings: "{{ lookup('provision.cluster.settings', 'docker') }}"
    logins: "{{ provision_logins | default({}) }}"
    consent: "{{ provision_consent | default([]) }}"
  tags: [docker]
