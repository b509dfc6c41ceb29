---
- name: Remove the containers
  hosts: containers
  gather_facts: false
  tasks:
    - name: Remove the container and its volumes
      ansible.builtin.raw: docker rm --force --volumes {{ inventory_hostname }}
      vars:
        ansible_port: 22
      changed_when: true
