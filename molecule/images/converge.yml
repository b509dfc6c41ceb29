---
- name: Converge the images role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    images_settings:
      runtime: containerd
      images: ["registry.lab:5000/pause:3.10.1", "docker.io/library/busybox:lab", "gone.example/busybox:lab"]
      pull_from: {"gone.example/busybox:lab": "registry.lab:5001/busybox:lab"}
      registries: ["registry.lab:5001"]
    provision_logins:
      registry.lab:5001: https://robot%24lab:r3g%40istry%2F%27%24%3Apass@registry.lab:5001
  roles:
    - provision.cluster.images
