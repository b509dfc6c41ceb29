---
- name: Converge the provisioner and its class
  provision.cluster.objects:
    settings: "{{ storage_settings }}"
    objects: "{{ storage_settings | provision.cluster.addon_objects(provision_logins | default({})) }}"
    consent: "{{ provision_consent | default([]) }}"
