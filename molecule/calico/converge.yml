---
- name: Converge the calico role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    calico_settings:
      name: calico
      manifest:
        path: "{{ playbook_dir }}/../../.lab/api/calico.yaml"
      images:
        node: registry.lab:5000/calico/node:v3.32.1
      pod_cidr: 10.244.0.0/16
      autodetection: interface=^eth0$
      mtu: 0
      cache: ""
      proxy: {}
      ca_bundle: ""
      kubectl: "{{ lab_api.kubectl }}"
      kubeconfig: "{{ lab_api.kubeconfig }}"
  roles:
    - provision.cluster.calico
