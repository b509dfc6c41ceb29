---
- name: Converge the ascend_runtime role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    ascend_runtime_settings: "{{ lab_settings | combine(lab_downloads) }}"
    lab_settings:
      version: 26.1.0
      accept_eula: true
      installer:
        name: Ascend-docker-runtime_26.1.0_linux-x86_64.run
        urls: ["{{ lab_ascend }}/Ascend-docker-runtime_26.1.0_linux-x86_64.run"]
        sha256: ""
    docker_settings:
      packages: [docker.io]
      mirrors: []
      insecure: []
      data_root: ""
      proxy: {}
      accelerator: {name: ascend, path: /usr/local/Ascend/Ascend-Docker-Runtime/ascend-docker-runtime, guard: true}
  roles:
    - provision.cluster.ascend_runtime
    - provision.cluster.docker
