---
- name: Build MindCluster's images with Docker
  vars:
    ascend_images_wanted: "{{ lookup('provision.cluster.settings', 'ascend_images') }}"
  tags: [ascend_images]
  block:
    - name: See whether the vendor's files are needed
      provision.cluster.ascend_images:
        settings: "{{ ascend_images_wanted }}"
      check_mode: true
      register: ascend_images_due
      changed_when: false

    - name: Bring them to the node
      ansible.builtin.import_tasks: ../../../playbooks/tasks/stage.yml
      vars:
        # Ansible works this out even for a role that it skips, and that role has no settings.
        staged_files: >-
          {{ lookup('provision.cluster.settings', 'ascend_images').builds | map(attribute='zip') | unique | list
             if ascend_images_due.changes is defined else [] }}
        staged_route: "{{ ascend_images_wanted }}"
      when: ascend_images_due.changes | length > 0 and not ansible_check_mode

    - name: Build MindCluster's images
      provision.cluster.ascend_images:
        settings: "{{ ascend_images_wanted }}"
        logins: "{{ provision_logins | default({}) }}"
