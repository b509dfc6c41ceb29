---
- name: Install NVIDIA's container toolkit
  provision.cluster.nvidia_toolkit:
    settings: "{{ lookup('provision.cluster.settings', 'nvidia_toolkit') }}"
    logins: "{{ provision_logins | default({}) }}"
    consent: "{{ provision_consent | default([]) }}"
  tags: [nvidia_toolkit]
