---
- name: Restore the control plane
  hosts: all
  gather_facts: false
  environment:
    PROVISION_RUN: "{{ provision_run | default('') }}"
  tasks:
    - name: Stop the control plane, and keep its data
      provision.cluster.set_aside:
        settings: "{{ provision_steps.set_aside }}"
        consent: "{{ provision_consent }}"
      when: "'set_aside' in provision_steps"

    - name: Bring the backup to the node
      ansible.builtin.import_tasks: tasks/stage.yml
      vars:
        staged_files: "{{ [provision_steps.restore.archive] if 'restore' in provision_steps else [] }}"
        staged_route: {}
      when: "'restore' in provision_steps"

    - name: Rebuild the control plane
      provision.cluster.restore:
        # The control plane's templates have the audit policy.
        settings: "{{ provision_steps.restore | provision.cluster.with_texts('control_plane') }}"
        consent: "{{ provision_consent }}"
      when: "'restore' in provision_steps"
