---
- name: Converge the host, proxy and docker roles as the example does
  ansible.builtin.import_playbook: ../../playbooks/examples/docker.yml
