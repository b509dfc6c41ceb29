---
- name: Write the runtime's proxy drop-in
  provision.cluster.proxy:
    settings: "{{ lookup('provision.cluster.settings', 'proxy') }}"
    logins: "{{ provision_logins | default({}) }}"
    consent: "{{ provision_consent | default([]) }}"
  tags: [proxy]
