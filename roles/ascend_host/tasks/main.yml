---
- name: Prepare MindCluster's account and logs
  provision.cluster.ascend_host:
    settings: "{{ lookup('provision.cluster.settings', 'ascend_host') }}"
  tags: [ascend_host]
