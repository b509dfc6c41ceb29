---
- name: Converge the firewall role
  hosts: containers
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  vars:
    provision_consent: [firewall]
    firewall_settings:
      interface: eth0
      peers: [203.0.113.0/24]
      pod_cidr: 10.244.0.0/16
      public_ports: [6443]
      ports: [10250, 179]
  roles:
    - provision.cluster.firewall
