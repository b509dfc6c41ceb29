---
- name: Prepare the container
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  tasks:
    - name: Fit stand-in accelerators
      ansible.builtin.import_tasks: ../shared/tasks/equip.yml
      vars:
        lab_hardware: a2

    - name: Install someone else's Docker
      ansible.builtin.shell:
        cmd: |
          set -e
          mkdir /etc/docker
          echo '{"labels": ["owner=them"], "registry-mirrors": ["http://registry.lab:5000"]}' > /etc/docker/daemon.json
          apt-get update
          apt-get install --yes --no-install-recommends docker.io
      changed_when: true
