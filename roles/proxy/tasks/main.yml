---
- name: Write the runtime's proxy drop-in
  provision.cluster.proxy:
    settings: "{{ proxy_settings }}"
    logins: "{{ provision_logins | default({}) }}"
    consent: "{{ provision_consent | default([]) }}"
