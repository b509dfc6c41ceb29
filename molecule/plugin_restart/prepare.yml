---
- name: Prepare the container
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  tasks:
    - name: Reach the API server
      ansible.builtin.import_tasks: ../shared/tasks/api.yml

    - name: Start two pods of a plugin
      ansible.builtin.command:
        cmd: "{{ lab_api.kubectl }} --kubeconfig {{ lab_api.kubeconfig }} create --filename -"
        stdin: |
          apiVersion: v1
          kind: ServiceAccount
          metadata: {name: plugin, namespace: kube-system}
          ---
          apiVersion: v1
          kind: Pod
          metadata: {name: stale, namespace: kube-system, labels: {provision.cluster/device-plugin: nvidia}}
          spec: {nodeName: gpu, serviceAccountName: plugin, containers: [{name: plugin, image: plugin}]}
          ---
          apiVersion: v1
          kind: Pod
          metadata: {name: fresh, namespace: kube-system, labels: {provision.cluster/device-plugin: nvidia}}
          spec: {nodeName: gpu, serviceAccountName: plugin, containers: [{name: plugin, image: plugin}]}
      changed_when: true
