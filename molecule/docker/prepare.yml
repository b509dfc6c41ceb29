---
- name: Install someone else's Docker
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  tasks:
    - name: Start it with the cgroupfs driver
      ansible.builtin.shell:
        cmd: |
          set -e
          mkdir /etc/docker
          echo '{"exec-opts": ["native.cgroupdriver=cgroupfs"], "labels": ["owner=them"]}' > /etc/docker/daemon.json
          apt-get update
          apt-get install --yes --no-install-recommends docker.io
      changed_when: true
