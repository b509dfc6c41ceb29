---
- name: Set up kubelet
  provision.cluster.kubelet:
    settings: "{{ kubelet_settings | provision.cluster.with_texts('kubelet') }}"
    consent: "{{ provision_consent | default([]) }}"
