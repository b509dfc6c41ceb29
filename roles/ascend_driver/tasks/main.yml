---
- name: See whether the vendor's files are needed
  provision.cluster.ascend_driver:
    settings: "{{ ascend_driver_settings | provision.cluster.with_texts('ascend_driver') }}"
  check_mode: true
  register: ascend_driver_due
  changed_when: false

- name: Bring them to the node
  ansible.builtin.import_tasks: ../../../playbooks/tasks/stage.yml
  vars:
    staged_files: "{{ ascend_driver_settings.packages.values() | list }}"
    staged_route: "{{ ascend_driver_settings }}"
  when: ascend_driver_due.changes | length > 0 and not ansible_check_mode

- name: Install Ascend's driver
  provision.cluster.ascend_driver:
    settings: "{{ ascend_driver_settings | provision.cluster.with_texts('ascend_driver') }}"
    consent: "{{ provision_consent | default([]) }}"
