---
- name: Set up kubelet
  provision.cluster.kubelet:
    settings: "{{ kubelet_settings }}"
    consent: "{{ provision_consent | default([]) }}"
