---
- name: Converge the kubernetes_packages role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    provision_consent: [runtime-restart]
  roles:
    - role: provision.cluster.kubernetes_packages
      kubernetes_packages_settings: "{{ lab_rpm_settings }}"
