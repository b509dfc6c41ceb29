---
- name: Pull the images
  provision.cluster.images:
    settings: "{{ images_settings }}"
