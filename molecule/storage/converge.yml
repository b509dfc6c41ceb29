---
- name: Converge the storage role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    storage_settings: "{{ lab_settings | combine(lab_downloads, lab_api) }}"
    lab_settings:
      name: storage
      kind: local-path
      class: default
      path: /data/volumes
      images: {busybox: "registry.example/busybox:1"}
      manifests:
        - urls: ["https://files.lab/rancher/local-path-provisioner/v0.0.37/deploy/local-path-storage.yaml"]
          sha256: ""
  roles:
    - provision.cluster.storage
