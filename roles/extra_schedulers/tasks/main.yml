---
- name: Converge the user's schedulers
  provision.cluster.objects:
    settings: "{{ extra_schedulers_wanted }}"
    objects: "{{ extra_schedulers_wanted | provision.cluster.addon_objects({}) }}"
    consent: "{{ provision_consent | default([]) }}"
  vars:
    extra_schedulers_wanted: "{{ lookup('provision.cluster.settings', 'extra_schedulers') }}"
  tags: [extra_schedulers]
