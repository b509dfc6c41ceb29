---
- name: Address the NPUs' ports
  provision.cluster.npu_network:
    settings: "{{ lookup('provision.cluster.settings', 'npu_network') }}"
    consent: "{{ provision_consent | default([]) }}"
  tags: [npu_network]
