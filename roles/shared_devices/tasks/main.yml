---
- name: Let pods have the held devices
  provision.cluster.shared_devices:
    settings: "{{ shared_devices_settings }}"
    consent: "{{ provision_consent | default([]) }}"
