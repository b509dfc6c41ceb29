---
- name: Bring a node the packages that it lacks, from an offline bundle
  vars:
    bundle_packages_wanted: "{{ lookup('provision.cluster.settings', 'bundle_packages') }}"
  tags: [bundle_packages]
  block:
    - name: See which packages the node lacks
      provision.cluster.bundle_packages:
        settings: "{{ bundle_packages_wanted }}"
        index: "{{ bundle_packages_wanted | provision.cluster.package_index }}"
      check_mode: true
      register: bundle_packages_due
      changed_when: false

    - name: Bring them to the node
      ansible.builtin.import_tasks: ../../../playbooks/tasks/stage.yml
      vars:
        staged_files:
          - {name: packages.tar, packages: "{{ bundle_packages_due.changes | map(attribute='target') | list }}"}
        staged_route: "{{ bundle_packages_wanted }}"
      when: bundle_packages_due.changes | length > 0 and not ansible_check_mode

    - name: Make them a local repository
      provision.cluster.bundle_packages:
        settings: "{{ bundle_packages_wanted }}"
        index: "{{ bundle_packages_wanted | provision.cluster.package_index }}"
