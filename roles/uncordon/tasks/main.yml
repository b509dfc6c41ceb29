---
- name: Let pods back onto the nodes
  provision.cluster.uncordon:
    settings: "{{ uncordon_settings }}"
