---
- name: Wait until the cluster is ready
  provision.cluster.health:
    settings: "{{ health_settings }}"
