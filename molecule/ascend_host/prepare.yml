---
- name: Prepare the container
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  tasks:
    - name: Leave a log that root wrote
      ansible.builtin.shell:
        cmd: |
          set -e
          mkdir -p -m 777 /var/log/mindx-dl/clusterd
          touch /var/log/mindx-dl/clusterd/old.log
      changed_when: true
