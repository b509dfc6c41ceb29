---
- name: Set up kubelet
  provision.cluster.kubelet:
    settings: "{{ lookup('provision.cluster.settings', 'kubelet') }}"
    consent: "{{ provision_consent | default([]) }}"
  tags: [kubelet]
