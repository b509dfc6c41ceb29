---
- name: Converge the GPU plugin
  provision.cluster.objects:
    settings: "{{ gpu_plugin_settings }}"
    objects: "{{ gpu_plugin_settings | provision.cluster.addon_objects(provision_logins | default({})) }}"
    consent: "{{ provision_consent | default([]) }}"
