---
# Shared by every scenario. The containers run inside the lab node at LAB_NODE: see docs/development.md.
prerun: false
dependency:
  enabled: false
platforms:
  - name: server
    groups: [containers]
provisioner:
  inventory:
    group_vars:
      all:
        ansible_host: ${LAB_NODE:-198.51.100.11}
        ansible_user: root
        ansible_ssh_private_key_file: ${MOLECULE_PROJECT_DIRECTORY}/.lab/id_ed25519
        ansible_python_interpreter: /usr/bin/python3
        ansible_pipelining: true
        ansible_port: "{{ lab_port }}"
    # Docker hands out addresses in the order in which the containers start.
    host_vars:
      server: {lab_port: 2201, lab_address: 203.0.113.2}
ansible:
  cfg:
    defaults:
      internal_poll_interval: 0.02
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/.ansible/collections
    ANSIBLE_SSH_ARGS: -o ControlMaster=auto -o ControlPersist=20s -o UserKnownHostsFile=/dev/null
  playbooks:
    create: ../shared/create.yml
    destroy: ../shared/destroy.yml
scenario:
  test_sequence: [create, check, prepare, converge, idempotence, verify, destroy]
verifier:
  name: testinfra
  directory: .
