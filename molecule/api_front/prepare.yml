---
- name: Prepare the container
  hosts: containers
  gather_facts: false
  tasks:
    - name: Stand in for an API server that is not ready
      ansible.builtin.command: systemd-run python3 -m http.server --directory /etc 6443
      changed_when: true
