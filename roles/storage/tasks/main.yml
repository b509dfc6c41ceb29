---
- name: Converge the provisioner and its class
  provision.cluster.objects:
    settings: "{{ storage_wanted }}"
    objects: "{{ storage_wanted | provision.cluster.addon_objects(provision_logins | default({})) }}"
    consent: "{{ provision_consent | default([]) }}"
  vars:
    storage_wanted: "{{ lookup('provision.cluster.settings', 'storage') }}"
  tags: [storage]
