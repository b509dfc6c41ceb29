---
- name: Prepare the container
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  tasks:
    - name: Reach the API server
      ansible.builtin.import_tasks: ../shared/tasks/api.yml

    - name: Register a tainted master
      ansible.builtin.command:
        cmd: "{{ lab_api.kubectl }} --kubeconfig {{ lab_api.kubeconfig }} create --filename -"
        stdin: |
          apiVersion: v1
          kind: Node
          metadata: {name: labelled, labels: {owner: them}}
          spec: {taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]}
      changed_when: true
