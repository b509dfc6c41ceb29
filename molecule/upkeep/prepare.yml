---
- name: Found a control plane
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  roles:
    - provision.cluster.host
    - provision.cluster.containerd
    - provision.cluster.kubernetes_packages
    - provision.cluster.kubelet
    - provision.cluster.control_plane
