---
- name: Fit the run to its nodes
  ansible.builtin.import_playbook: slice.yml
  vars:
    provision_group: all

- name: Converge all nodes
  ansible.builtin.import_playbook: nodes.yml
  vars:
    # Masters first, whatever the inventory's order: workers wait for them, and must not take their forks.
    provision_hosts: masters:all

- name: Converge the cluster
  ansible.builtin.import_playbook: cluster.yml
