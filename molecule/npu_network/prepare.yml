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

    - name: Give two ports other addresses
      ansible.builtin.shell:
        cmd: |
          set -e
          /usr/local/Ascend/driver/tools/hccn_tool -i 0 -ip -s address 10.9.0.1 netmask 255.255.0.0
          /usr/local/Ascend/driver/tools/hccn_tool -i 2 -ip -s address 10.9.0.3 netmask 255.255.0.0
      changed_when: true
