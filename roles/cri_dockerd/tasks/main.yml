---
- name: Install or adopt cri-dockerd
  vars:
    cri_dockerd_wanted: "{{ lookup('provision.cluster.settings', 'cri_dockerd') }}"
  tags: [cri_dockerd]
  block:
    - name: See whether cri-dockerd's release is needed
      provision.cluster.cri_dockerd:
        settings: "{{ cri_dockerd_wanted }}"
      check_mode: true
      register: cri_dockerd_due
      changed_when: false

    - name: Bring it to the node
      ansible.builtin.import_tasks: ../../../playbooks/tasks/stage.yml
      vars:
        # Ansible works this out even for a role that it skips, and that role has no settings.
        staged_files: >-
          {{ [lookup('provision.cluster.settings', 'cri_dockerd').archive]
             if cri_dockerd_due.changes is defined else [] }}
        staged_route: "{{ cri_dockerd_wanted }}"
      when: >-
        '/usr/local/bin/cri-dockerd' in cri_dockerd_due.changes | map(attribute='target') and not ansible_check_mode

    - name: Run cri-dockerd
      provision.cluster.cri_dockerd:
        settings: "{{ cri_dockerd_wanted }}"
