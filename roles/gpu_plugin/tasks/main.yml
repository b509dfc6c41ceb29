---
- name: Converge the GPU plugin
  provision.cluster.objects:
    settings: "{{ gpu_plugin_wanted }}"
    objects: "{{ gpu_plugin_wanted | provision.cluster.addon_objects(provision_logins | default({})) }}"
    consent: "{{ provision_consent | default([]) }}"
  vars:
    gpu_plugin_wanted: "{{ lookup('provision.cluster.settings', 'gpu_plugin') }}"
  tags: [gpu_plugin]
