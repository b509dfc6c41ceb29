---
- name: Prepare the container
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  tasks:
    - name: Stand in for Docker
      ansible.builtin.shell:
        cmd: |
          set -e
          printf '[Service]\nExecStart=/bin/sleep infinity\n' > /etc/systemd/system/docker.service
          printf '#!/bin/sh\nsystemctl is-active docker\n' > /usr/bin/docker
          chmod +x /usr/bin/docker
      changed_when: true
