---
- name: Unpack and run the lab's scripts
  ansible.builtin.shell:
    cmd: |
      set -e
      curl --fail --silent --output /run/hardware.tar http://files.lab/hardware.tar
      tar -xf /run/hardware.tar -C /
      /usr/lib/lab-hardware/equip {{ lab_hardware }}
  changed_when: true
