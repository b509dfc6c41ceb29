---
- name: Schedule backups and the renewal of certificates
  provision.cluster.upkeep:
    settings: "{{ upkeep_wanted }}"
    program: "{{ upkeep_wanted | provision.cluster.upkeep_program }}"
    consent: "{{ provision_consent | default([]) }}"
  vars:
    upkeep_wanted: "{{ lookup('provision.cluster.settings', 'upkeep') }}"
  tags: [upkeep]
