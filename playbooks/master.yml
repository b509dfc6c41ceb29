---
- name: Fit the run to its nodes
  ansible.builtin.import_playbook: slice.yml
  vars:
    provision_group: masters

- name: Converge the master
  ansible.builtin.import_playbook: nodes.yml
  vars:
    provision_hosts: masters

- name: Converge the cluster
  ansible.builtin.import_playbook: cluster.yml
