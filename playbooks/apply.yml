---
- name: Converge all nodes
  ansible.builtin.import_playbook: nodes.yml
  vars:
    provision_hosts: all

- name: Converge the cluster
  ansible.builtin.import_playbook: cluster.yml
