---
- name: Converge the images role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    images_settings:
      runtime: containerd
      images: ["registry.lab:5000/pause:3.10.1", "docker.io/library/busybox:lab"]
  roles:
    - provision.cluster.images
