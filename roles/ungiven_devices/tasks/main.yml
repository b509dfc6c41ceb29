---
- name: Restart the pods that hold more than they were given
  provision.cluster.ungiven_devices:
    settings: "{{ lookup('provision.cluster.settings', 'ungiven_devices') }}"
    consent: "{{ provision_consent | default([]) }}"
  tags: [ungiven_devices]
