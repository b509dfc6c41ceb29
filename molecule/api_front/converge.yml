---
- name: Converge the api_front role
  hosts: containers
  gather_facts: false
  roles:
    - role: provision.cluster.api_front
      api_front_settings:
        masters: ["{{ lab_address }}"]
        floating: 203.0.113.200
        address: "{{ lab_address }}"
        interface: eth0
        python: /usr/bin/python3
        proxy: {}
