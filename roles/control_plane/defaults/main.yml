---
# README.md describes every variable, also those that have no default.
control_plane_name: "{{ inventory_hostname }}"
control_plane_runtime: "{{ provision_runtime | default('containerd') }}"
control_plane_ignore_preflight: []
control_plane_service_cidr: 10.96.0.0/12
control_plane_image_repository: registry.k8s.io
control_plane_dns_repository: registry.k8s.io/coredns
control_plane_api_features: >-
  {{ ['mutating-policies'] + (['cri-dockerd-streams'] if control_plane_runtime == 'docker' else []) }}
control_plane_protections: [encryption, audit]
