---
- name: Load an archive of images
  hosts: all
  gather_facts: false
  environment:
    PROVISION_RUN: "{{ provision_run | default('') }}"
  strategy: free  # noqa: run-once[play]
  tasks:
    - name: Bring it to the node
      ansible.builtin.import_tasks: tasks/stage.yml
      vars:
        staged_files: "{{ [provision_load.archive] }}"
        staged_route: {}

    - name: Load the images
      provision.cluster.image_archive:
        settings: "{{ provision_load }}"
        consent: "{{ provision_consent }}"
