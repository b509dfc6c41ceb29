---
- name: Put images into the store that kubelet reads
  vars:
    images_wanted: "{{ lookup('provision.cluster.settings', 'images') }}"
  tags: [images]
  block:
    - name: See which images the bundle must give
      provision.cluster.images:
        settings: "{{ images_wanted }}"
        logins: "{{ provision_logins | default({}) }}"
      check_mode: true
      register: images_due
      changed_when: false
      when: images_wanted.bundled | default({}) | length > 0 and not ansible_check_mode

    - name: Bring them to the node
      ansible.builtin.import_tasks: ../../../playbooks/tasks/stage.yml
      vars:
        # Ansible works this out even for a role that it skips, and that role has no settings.
        images_lacking: >-
          {{ images_due.changes | map(attribute='target')
             | select('in', lookup('provision.cluster.settings', 'images').images) | list
             if images_due.changes is defined else [] }}
        staged_files:
          - {name: images.tar, images: "{{ images_lacking }}"}
        staged_route: "{{ images_wanted }}"
      when: images_lacking | length > 0

    - name: Get the images
      provision.cluster.images:
        settings: "{{ images_wanted }}"
        logins: "{{ provision_logins | default({}) }}"
        consent: "{{ provision_consent | default([]) }}"
