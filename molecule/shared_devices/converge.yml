---
- name: Converge the shared_devices role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    provision_consent: [shared-devices]
    shared_devices_settings: "{{ lab_settings | combine(lab_api) }}"
    lab_settings:
      nodes: {held: [container training], serviced: []}
  roles:
    - provision.cluster.shared_devices
