---
- name: Found the control plane
  provision.cluster.control_plane:
    settings: "{{ control_plane_settings | provision.cluster.with_texts('control_plane') }}"
