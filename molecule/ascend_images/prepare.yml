---
- name: Prepare the container
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  tasks:
    - name: Install someone else's Docker
      ansible.builtin.shell:
        cmd: |
          set -e
          mkdir /etc/docker
          echo '{"labels": ["owner=them"], "registry-mirrors": ["http://registry.lab:5000"]}' > /etc/docker/daemon.json
          apt-get update
          apt-get install --yes --no-install-recommends docker.io
      changed_when: true
