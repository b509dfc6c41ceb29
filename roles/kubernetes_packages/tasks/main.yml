---
- name: Install Kubernetes' packages
  provision.cluster.packages:
    settings: "{{ lookup('provision.cluster.settings', 'kubernetes_packages') }}"
    logins: "{{ provision_logins | default({}) }}"
    consent: "{{ provision_consent | default([]) }}"
  tags: [kubernetes_packages]
