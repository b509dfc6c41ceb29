---
- name: Converge the npu_network role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    provision_consent: [operator-setting]
    npu_network_settings:
      ports:
        "0": {address: 10.20.0.11/24, gateway: 10.20.0.1}
        "1": {address: 10.20.0.12/24, gateway: ""}
  roles:
    - provision.cluster.npu_network
