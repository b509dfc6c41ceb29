---
- name: Set up NVIDIA's driver
  provision.cluster.nvidia_driver:
    settings: "{{ lookup('provision.cluster.settings', 'nvidia_driver') }}"
    logins: "{{ provision_logins | default({}) }}"
    consent: "{{ provision_consent | default([]) }}"
  tags: [nvidia_driver]
