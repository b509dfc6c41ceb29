---
- name: Converge the docker role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    provision_consent: [operator-setting]
    proxy_settings:
      daemon: docker
      ca_checksum: ""
      proxy: {HTTPS_PROXY: "http://198.51.100.1:3128", NO_PROXY: registry.lab}
    docker_settings:
      packages: [docker.io]
      mirrors: ["http://registry.lab:5000"]
      insecure: ["registry.lab:5000"]
      data_root: /srv/docker
      proxy: {}
  roles:
    - provision.cluster.proxy
    - provision.cluster.docker
