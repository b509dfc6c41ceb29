---
- name: Let pods have the held devices
  provision.cluster.shared_devices:
    settings: "{{ lookup('provision.cluster.settings', 'shared_devices') }}"
    consent: "{{ provision_consent | default([]) }}"
  tags: [shared_devices]
