---
- name: Converge MindCluster
  provision.cluster.objects:
    settings: "{{ mindcluster_settings }}"
    objects: "{{ mindcluster_settings | provision.cluster.addon_objects(provision_logins | default({})) }}"
    consent: "{{ provision_consent | default([]) }}"
