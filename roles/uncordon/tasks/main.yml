---
- name: Let pods back onto the nodes
  provision.cluster.uncordon:
    settings: "{{ lookup('provision.cluster.settings', 'uncordon') }}"
  tags: [uncordon]
