---
- name: Prepare the container
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  tasks:
    - name: Reach the API server
      ansible.builtin.import_tasks: ../shared/tasks/api.yml

    - name: Register a Node that we cordoned, and one that the operator did
      ansible.builtin.command:
        cmd: "{{ lab_api.kubectl }} --kubeconfig {{ lab_api.kubeconfig }} create --filename -"
        stdin: |
          apiVersion: v1
          kind: Node
          metadata: {name: held, annotations: {provision.cluster/cordoned-for: container training}}
          spec: {unschedulable: true}
          ---
          apiVersion: v1
          kind: Node
          metadata: {name: serviced}
          spec: {unschedulable: true}
      changed_when: true
