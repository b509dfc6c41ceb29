---
- name: Converge the plugin_restart role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    plugin_restart_settings: "{{ lab_settings | combine(lab_api) }}"
    lab_settings:
      nodes:
        gpu: ["{{ lab_stale.stdout }}"]
  pre_tasks:
    - name: Find the stale pod, once there is a cluster
      ansible.builtin.command:
        cmd: >-
          {{ lab_api.kubectl }} --kubeconfig {{ lab_api.kubeconfig }}
          get pod stale --namespace kube-system --output jsonpath={.metadata.uid}
      register: lab_stale
      check_mode: false
      changed_when: false
      failed_when: lab_stale.rc != 0 and not ansible_check_mode
  roles:
    - provision.cluster.plugin_restart
