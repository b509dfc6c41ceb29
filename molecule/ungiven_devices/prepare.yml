---
- name: Prepare the container
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  tasks:
    - name: Fit stand-in accelerators
      ansible.builtin.import_tasks: ../shared/tasks/equip.yml
      vars:
        lab_hardware: nvidia

    - name: Install NVIDIA's runtime
      ansible.builtin.import_role:
        name: provision.cluster.nvidia_toolkit
      vars:
        nvidia_toolkit_settings:
          version: 1.20.0
          proxy: {}
          source:
            url: https://nvidia.github.io/libnvidia-container/stable/deb/amd64
            suite: /
            key_url: https://nvidia.github.io/libnvidia-container/gpgkey

    - name: Make it Docker's default, with no guard
      ansible.builtin.import_role:
        name: provision.cluster.docker
      vars:
        docker_settings:
          packages: [docker.io]
          mirrors: ["http://registry.lab:5000"]
          insecure: []
          data_root: ""
          proxy: {}
          accelerator: {name: nvidia, path: /usr/bin/nvidia-container-runtime}

    - name: Start two containers with the mount that kubelet gives a pod's, and one without
      ansible.builtin.shell:
        cmd: |
          set -e
          start() { docker run --detach --network none --name "$@" busybox:lab sleep 9999; }
          pod=/var/lib/kubelet/pods/0f3c9a52-7d1e-4b6a-9c0d-2e8f5a7b1c34/containers
          start greedy --env NVIDIA_VISIBLE_DEVICES=all --volume $pod/greedy/1:/dev/termination-log
          start plain --volume $pod/plain/1:/dev/termination-log
          start outside --env NVIDIA_VISIBLE_DEVICES=all
      changed_when: true
