---
- name: Address the NPUs' ports
  provision.cluster.npu_network:
    settings: "{{ npu_network_settings | provision.cluster.with_texts('npu_network') }}"
    consent: "{{ provision_consent | default([]) }}"
