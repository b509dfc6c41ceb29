---
- name: Converge Volcano
  provision.cluster.objects:
    settings: "{{ volcano_settings }}"
    objects: "{{ volcano_settings | provision.cluster.addon_objects(provision_logins | default({})) }}"
    consent: "{{ provision_consent | default([]) }}"
