---
- name: Read containerd's settings
  provision.cluster.containerd_info:
  register: containerd_found
  no_log: true

- name: Merge our settings into containerd's
  provision.cluster.containerd:
    settings: "{{ containerd_settings | provision.cluster.with_texts('containerd') }}"
    edit: "{{ containerd_found.state | provision.cluster.containerd_edit(containerd_settings) }}"
    logins: "{{ provision_logins | default({}) }}"
    consent: "{{ provision_consent | default([]) }}"
