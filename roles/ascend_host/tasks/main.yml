---
- name: Prepare MindCluster's account and logs
  provision.cluster.ascend_host:
    settings: "{{ ascend_host_settings | provision.cluster.with_texts('ascend_host') }}"
