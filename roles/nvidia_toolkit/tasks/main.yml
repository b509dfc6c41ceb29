---
- name: Install NVIDIA's container toolkit
  provision.cluster.nvidia_toolkit:
    settings: "{{ nvidia_toolkit_settings | provision.cluster.with_texts('nvidia_toolkit') }}"
    logins: "{{ provision_logins | default({}) }}"
    consent: "{{ provision_consent | default([]) }}"
