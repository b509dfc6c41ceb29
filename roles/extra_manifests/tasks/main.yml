---
- name: Converge the user's manifests
  provision.cluster.objects:
    settings: "{{ extra_manifests_settings }}"
    objects: "{{ extra_manifests_settings | provision.cluster.addon_objects({}) }}"
    consent: "{{ provision_consent | default([]) }}"
