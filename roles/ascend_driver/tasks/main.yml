---
- name: Install Ascend's driver and firmware on a node that has no driver
  vars:
    ascend_driver_wanted: "{{ lookup('provision.cluster.settings', 'ascend_driver') }}"
  tags: [ascend_driver]
  block:
    - name: See whether the vendor's files are needed
      provision.cluster.ascend_driver:
        settings: "{{ ascend_driver_wanted }}"
      check_mode: true
      register: ascend_driver_due
      changed_when: false

    - name: Bring them to the node
      ansible.builtin.import_tasks: ../../../playbooks/tasks/stage.yml
      vars:
        # Ansible works this out even for a role that it skips, and that role has no settings.
        staged_files: >-
          {{ lookup('provision.cluster.settings', 'ascend_driver').packages.values() | list
             if ascend_driver_due.changes is defined else [] }}
        staged_route: "{{ ascend_driver_wanted }}"
      when: ascend_driver_due.changes | length > 0 and not ansible_check_mode

    - name: Install Ascend's driver
      provision.cluster.ascend_driver:
        settings: "{{ ascend_driver_wanted }}"
        consent: "{{ provision_consent | default([]) }}"
