---
- name: Install Kubernetes' packages
  provision.cluster.packages:
    settings: "{{ kubernetes_packages_settings }}"
    logins: "{{ provision_logins | default({}) }}"
    consent: "{{ provision_consent | default([]) }}"
