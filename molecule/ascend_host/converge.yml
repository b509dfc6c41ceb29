---
- name: Converge the ascend_host role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    ascend_host_settings:
      logs: {devicePlugin: 0, clusterd: 9000}
  roles:
    - provision.cluster.ascend_host
