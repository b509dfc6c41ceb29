---
- name: Converge the nvidia_toolkit role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    nvidia_toolkit_settings:
      version: 1.20.0
      proxy: {}
      source:
        url: https://nvidia.github.io/libnvidia-container/stable/deb/amd64
        suite: /
        key_url: https://nvidia.github.io/libnvidia-container/gpgkey
    lab_runtime:
      accelerator: {name: nvidia, path: /usr/bin/nvidia-container-runtime, guard: true}
  roles:
    - provision.cluster.nvidia_toolkit
    - role: provision.cluster.containerd
      containerd_settings: "{{ lab_containerd | combine(lab_runtime) }}"
