---
- name: Converge Calico
  provision.cluster.objects:
    settings: "{{ calico_wanted }}"
    objects: "{{ calico_wanted | provision.cluster.addon_objects(provision_logins | default({})) }}"
    consent: "{{ provision_consent | default([]) }}"
  vars:
    calico_wanted: "{{ lookup('provision.cluster.settings', 'calico') }}"
  tags: [calico]
