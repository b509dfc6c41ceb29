---
- name: Converge Volcano
  provision.cluster.objects:
    settings: "{{ volcano_wanted }}"
    objects: "{{ volcano_wanted | provision.cluster.addon_objects(provision_logins | default({})) }}"
    consent: "{{ provision_consent | default([]) }}"
  vars:
    volcano_wanted: "{{ lookup('provision.cluster.settings', 'volcano') }}"
  tags: [volcano]
