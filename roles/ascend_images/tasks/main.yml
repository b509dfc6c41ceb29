---
- name: See whether the vendor's files are needed
  provision.cluster.ascend_images:
    settings: "{{ ascend_images_settings | provision.cluster.with_texts('ascend_images') }}"
  check_mode: true
  register: ascend_images_due
  changed_when: false

- name: Bring them to the node
  ansible.builtin.import_tasks: ../../../playbooks/tasks/stage.yml
  vars:
    staged_files: "{{ ascend_images_settings.builds | map(attribute='zip') | unique | list }}"
    staged_route: "{{ ascend_images_settings }}"
  when: ascend_images_due.changes | length > 0 and not ansible_check_mode

- name: Build MindCluster's images
  provision.cluster.ascend_images:
    settings: "{{ ascend_images_settings | provision.cluster.with_texts('ascend_images') }}"
    logins: "{{ provision_logins | default({}) }}"
