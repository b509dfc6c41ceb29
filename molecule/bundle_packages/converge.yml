---
- name: Converge the bundle_packages role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    bundle_packages_settings:
      packages: {conntrack: ""}
      bundle: "{{ playbook_dir }}/../../.lab/packages.bundle"
      platform: debian-12/amd64
      cache: "{{ lab_downloads.cache }}"
  roles:
    - provision.cluster.bundle_packages
