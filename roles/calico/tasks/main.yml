---
- name: Converge Calico
  provision.cluster.objects:
    settings: "{{ calico_settings }}"
    objects: "{{ calico_settings | provision.cluster.addon_objects(provision_logins | default({})) }}"
    consent: "{{ provision_consent | default([]) }}"
