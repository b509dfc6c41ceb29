---
- name: Prepare the container
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  tasks:
    - name: Reach the API server
      ansible.builtin.import_tasks: ../shared/tasks/api.yml

    - name: Register a Node that is not ready
      ansible.builtin.command:
        cmd: "{{ lab_api.kubectl }} --kubeconfig {{ lab_api.kubeconfig }} create --filename -"
        stdin: |
          apiVersion: v1
          kind: Node
          metadata: {name: slow}
          status: {conditions: [{type: Ready, status: "False"}]}
      changed_when: true

    - name: Stand in for its kubelet, which reports Ready in half a minute
      ansible.builtin.shell:
        cmd: |
          set -e
          systemd-run --on-active=30 --timer-property=AccuracySec=1 {{ lab_api.kubectl }} --kubeconfig {{ lab_api.kubeconfig }} \
            patch node slow --subresource status --patch '{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}'
      changed_when: true
