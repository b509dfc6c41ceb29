---
- name: Fit the run to its nodes
  ansible.builtin.import_playbook: slice.yml
  vars:
    provision_group: workers

- name: Converge the workers
  ansible.builtin.import_playbook: nodes.yml
  vars:
    provision_hosts: workers

- name: Converge the cluster
  ansible.builtin.import_playbook: cluster.yml
