---
- name: Install NVIDIA's container toolkit
  provision.cluster.nvidia_toolkit:
    settings: "{{ nvidia_toolkit_settings }}"
    logins: "{{ provision_logins | default({}) }}"
    consent: "{{ provision_consent | default([]) }}"
