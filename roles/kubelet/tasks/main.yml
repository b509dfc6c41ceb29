---
- name: Set up kubelet
  provision.cluster.kubelet:
    settings: "{{ kubelet_settings }}"
