---
- name: Recreate the device plugins' pods
  provision.cluster.plugin_restart:
    settings: "{{ plugin_restart_settings }}"
