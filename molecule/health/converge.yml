---
- name: Converge the health role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    health_settings:
      nodes: [slow]
      workloads: []
      seconds: 240
      kubectl: "{{ lab_api.kubectl }}"
      kubeconfig: "{{ lab_api.kubeconfig }}"
  roles:
    - provision.cluster.health
  tasks:
    - name: Note what the Node was when the role ended
      ansible.builtin.shell:
        cmd: "{{ lab_api.kubectl }} --kubeconfig {{ lab_api.kubeconfig }} get node slow --no-headers > /root/after-the-wait"
        creates: /root/after-the-wait
