---
- name: Converge the gpu_plugin role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    gpu_plugin_settings: "{{ lab_settings | combine(lab_downloads, lab_api) }}"
    lab_settings:
      name: gpu-plugin
      small: false
      kubernetes: 1.34.3
      sharing: time-slicing
      shares: 3
      reserved: {}
      images: {}
      manifests:
        - urls: ["https://files.lab/NVIDIA/k8s-device-plugin/v0.20.0/deployments/static/nvidia-device-plugin.yml"]
          sha256: ""
  roles:
    - provision.cluster.gpu_plugin
