---
- name: Converge the extra_manifests role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    extra_manifests_settings: "{{ lab_settings | combine(lab_api) }}"
    lab_settings:
      name: extra-manifests
      paths: ["{{ playbook_dir }}/team.json"]
  roles:
    - provision.cluster.extra_manifests
