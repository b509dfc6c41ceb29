---
- name: Write the runtime's proxy drop-in
  provision.cluster.proxy:
    settings: "{{ proxy_settings | provision.cluster.with_texts('proxy') }}"
    logins: "{{ provision_logins | default({}) }}"
    consent: "{{ provision_consent | default([]) }}"
