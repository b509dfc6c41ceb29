---
- name: Make the host unfit
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  tasks:
    - name: Turn swap on and forwarding off
      ansible.builtin.shell:
        cmd: |
          set -e
          dd if=/dev/urandom of=/srv/swap bs=1M count=4
          chmod 600 /srv/swap
          mkswap /srv/swap
          swapon /srv/swap
          printf '# \275\273\273\273\nUUID=1234 /data ext4 noauto 0 0\n/srv/swap swap swap defaults 0 0\n' > /etc/fstab
          echo net.ipv4.ip_forward=0 >> /etc/sysctl.conf
          sysctl -w net.ipv4.ip_forward=0
          printf '[Swap]\nWhat=/srv/swap\n[Install]\nWantedBy=swap.target\n' > /etc/systemd/system/srv-swap.swap
          systemctl enable srv-swap.swap
      changed_when: true
