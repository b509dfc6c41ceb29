---
- name: Wait until the cluster is ready
  provision.cluster.health:
    settings: "{{ lookup('provision.cluster.settings', 'health') }}"
  tags: [health]
