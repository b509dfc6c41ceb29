---
- name: Converge the docker role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    provision_consent: [operator-setting]
    docker_settings:
      packages: [docker.io]
      mirrors: ["http://registry.lab:5000"]
      insecure: ["registry.lab:5000"]
      data_root: /srv/docker
      proxy: {}
  roles:
    - provision.cluster.docker
