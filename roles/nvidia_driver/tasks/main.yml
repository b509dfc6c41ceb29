---
- name: Set up NVIDIA's driver
  provision.cluster.nvidia_driver:
    settings: "{{ nvidia_driver_settings | provision.cluster.with_texts('nvidia_driver') }}"
    logins: "{{ provision_logins | default({}) }}"
    consent: "{{ provision_consent | default([]) }}"
