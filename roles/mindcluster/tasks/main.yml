---
- name: Converge MindCluster
  provision.cluster.objects:
    settings: "{{ mindcluster_wanted }}"
    objects: "{{ mindcluster_wanted | provision.cluster.addon_objects(provision_logins | default({})) }}"
    consent: "{{ provision_consent | default([]) }}"
  vars:
    mindcluster_wanted: "{{ lookup('provision.cluster.settings', 'mindcluster') }}"
  tags: [mindcluster]
