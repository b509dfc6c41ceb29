---
- name: Converge the user's manifests
  provision.cluster.objects:
    settings: "{{ extra_manifests_wanted }}"
    objects: "{{ extra_manifests_wanted | provision.cluster.addon_objects({}) }}"
    consent: "{{ provision_consent | default([]) }}"
  vars:
    extra_manifests_wanted: "{{ lookup('provision.cluster.settings', 'extra_manifests') }}"
  tags: [extra_manifests]
