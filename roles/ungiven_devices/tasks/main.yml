---
- name: Restart the pods that hold more than they were given
  provision.cluster.ungiven_devices:
    settings: "{{ ungiven_devices_settings }}"
    consent: "{{ provision_consent | default([]) }}"
