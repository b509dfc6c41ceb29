---
- name: Restart the pods that hold more than they were given
  provision.cluster.ungiven_devices:
    settings: "{{ ungiven_devices_settings | provision.cluster.with_texts('ungiven_devices') }}"
    consent: "{{ provision_consent | default([]) }}"
