---
- name: Prepare the container
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  tasks:
    - name: Reach the API server
      ansible.builtin.import_tasks: ../shared/tasks/api.yml

    - name: Register an open Node, and one that the operator cordoned
      ansible.builtin.command:
        cmd: "{{ lab_api.kubectl }} --kubeconfig {{ lab_api.kubeconfig }} create --filename -"
        stdin: |
          apiVersion: v1
          kind: Node
          metadata: {name: working}
          ---
          apiVersion: v1
          kind: Node
          metadata: {name: parked}
          spec: {unschedulable: true}
      changed_when: true
