---
- name: Converge the nvidia_driver role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    provision_consent: [driver-install]
    nvidia_driver_settings:
      packages: [nvidia-headless-580-server]
      switches: true
      evict_nouveau: true
      proxy: {}
  roles:
    - provision.cluster.nvidia_driver
