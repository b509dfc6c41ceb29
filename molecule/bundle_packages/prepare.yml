---
- name: Prepare the container
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  tasks:
    - name: Take its own sources away
      ansible.builtin.file:
        path: /etc/apt/sources.list
        state: absent
