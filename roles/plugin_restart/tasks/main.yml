---
- name: Recreate the device plugins' pods
  provision.cluster.plugin_restart:
    settings: "{{ lookup('provision.cluster.settings', 'plugin_restart') }}"
  tags: [plugin_restart]
