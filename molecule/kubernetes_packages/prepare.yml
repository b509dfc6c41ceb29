---
- name: Add someone else's source
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  tasks:
    - name: List a repository that is gone
      ansible.builtin.shell:
        cmd: |
          set -e
          echo 'deb http://files.lab/gone/ ./' > /etc/apt/sources.list.d/theirs.list
      changed_when: true
