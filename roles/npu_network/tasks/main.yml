---
- name: Address the NPUs' ports
  provision.cluster.npu_network:
    settings: "{{ npu_network_settings }}"
    consent: "{{ provision_consent | default([]) }}"
