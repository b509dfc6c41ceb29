---
- name: Converge the api_address role
  hosts: containers
  gather_facts: false
  vars:
    lab_kubeconfig: "{{ lookup('file', playbook_dir ~ '/../../.lab/api/kubeconfig') | from_yaml }}"
  roles:
    - role: provision.cluster.api_address
      provision_consent: [api-move]
      api_address_settings:
        endpoint: "{{ lab_kubeconfig.clusters[0].cluster.server | replace('https://', '') }}"
        publishes: false
        version: 1.34.3
        name: server
        address: "{{ lab_address }}"
        runtime: containerd
