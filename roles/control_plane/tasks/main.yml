---
- name: Found the control plane
  provision.cluster.control_plane:
    settings: "{{ lookup('provision.cluster.settings', 'control_plane') }}"
  tags: [control_plane]
