---
- name: Install Kubernetes' packages
  provision.cluster.packages:
    settings: "{{ kubernetes_packages_settings | provision.cluster.with_texts('kubernetes_packages') }}"
    logins: "{{ provision_logins | default({}) }}"
    consent: "{{ provision_consent | default([]) }}"
