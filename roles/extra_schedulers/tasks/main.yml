---
- name: Converge the user's schedulers
  provision.cluster.objects:
    settings: "{{ extra_schedulers_settings }}"
    objects: "{{ extra_schedulers_settings | provision.cluster.addon_objects({}) }}"
    consent: "{{ provision_consent | default([]) }}"
