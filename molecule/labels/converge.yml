---
- name: Converge the labels role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    labels_settings:
      nodes:
        labelled:
          labels: {masterselector: dls-master-node, rack: "7"}
          taints: []
      kubectl: "{{ lab_api.kubectl }}"
      kubeconfig: "{{ lab_api.kubeconfig }}"
  roles:
    - provision.cluster.labels
