---
- name: Converge the ascend_driver role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    provision_consent: [driver-install]
    ascend_driver_settings: "{{ lab_settings | combine(lab_downloads) }}"
    lab_settings:
      packages:
        driver:
          name: Ascend-hdk-910b-npu-driver_25.5.0_linux-x86-64.run
          urls: ["{{ lab_ascend }}/Ascend-hdk-910b-npu-driver_25.5.0_linux-x86-64.run"]
          sha256: ""
        firmware:
          name: Ascend-hdk-910b-npu-firmware_7.8.0.5.216.run
          urls: ["{{ lab_ascend }}/Ascend-hdk-910b-npu-firmware_7.8.0.5.216.run"]
          sha256: ""
  roles:
    - provision.cluster.ascend_driver
