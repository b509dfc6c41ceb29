---
- name: Stand in for the daemon
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  tasks:
    - name: Add a service named containerd, with someone else's drop-in
      ansible.builtin.shell:
        cmd: |
          set -e
          cd /etc/systemd/system
          printf '[Service]\nExecStart=/bin/sleep infinity\n' > containerd.service
          mkdir containerd.service.d
          printf '[Service]\nEnvironment=THEIRS=kept\n' > containerd.service.d/theirs.conf
      changed_when: true
