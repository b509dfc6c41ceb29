---
- name: Converge the ungiven_devices role
  hosts: containers
  gather_facts: false
  vars:
    ungiven_devices_settings: {runtime: docker}
    provision_consent: [ungiven-devices]
  roles:
    - provision.cluster.ungiven_devices
