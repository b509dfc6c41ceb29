---
- name: Reboot nodes
  hosts: all
  gather_facts: false
  environment:
    PROVISION_RUN: "{{ provision_run | default('') }}"
  tasks:
    - name: Note the running containers
      provision.cluster.before_reboot:
        settings: {}

    - name: Reboot, and wait until its services have started
      ansible.builtin.reboot:
        # `shutdown` fails where logind does not run.
        reboot_command: systemctl reboot --message=provision
        # Servers with many accelerators test their memory for a long time.
        reboot_timeout: 1800
        test_command: sh -c 'systemctl is-system-running | grep -qvE "initializing|starting"'
