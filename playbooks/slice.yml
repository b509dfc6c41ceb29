---
# For a sliced job, a limit, or one group. plugins/plugin_utils/slices.py says how the work is divided.
- name: Fit the run to the nodes that it has
  hosts: all
  gather_facts: false
  tags: [always]
  tasks:
    - name: Bring in the masters that it needs, for its own Nodes
      ansible.builtin.add_host: "{{ item }}"  # noqa: args[module]
      loop: "{{ query('provision.cluster.slice', provision_group) }}"
      loop_control:
        label: "{{ item.name }}"
      changed_when: false
