---
- name: Install Ascend Docker Runtime
  vars:
    ascend_runtime_wanted: "{{ lookup('provision.cluster.settings', 'ascend_runtime') }}"
  tags: [ascend_runtime]
  block:
    - name: See whether the vendor's files are needed
      provision.cluster.ascend_runtime:
        settings: "{{ ascend_runtime_wanted }}"
      check_mode: true
      register: ascend_runtime_due
      changed_when: false

    - name: Bring them to the node
      ansible.builtin.import_tasks: ../../../playbooks/tasks/stage.yml
      vars:
        # Ansible works this out even for a role that it skips, and that role has no settings.
        staged_files: >-
          {{ [lookup('provision.cluster.settings', 'ascend_runtime').installer]
             if ascend_runtime_due.changes is defined else [] }}
        staged_route: "{{ ascend_runtime_wanted }}"
      when: ascend_runtime_due.changes | length > 0 and not ansible_check_mode

    - name: Install Ascend Docker Runtime
      provision.cluster.ascend_runtime:
        settings: "{{ ascend_runtime_wanted }}"
        consent: "{{ provision_consent | default([]) }}"
