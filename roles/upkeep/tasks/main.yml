---
- name: Schedule backups and the renewal of certificates
  provision.cluster.upkeep:
    settings: "{{ upkeep_settings | provision.cluster.with_texts('upkeep') }}"
    program: "{{ upkeep_settings | provision.cluster.upkeep_program }}"
    consent: "{{ provision_consent | default([]) }}"
