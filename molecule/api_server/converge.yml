---
- name: Converge the api_server role
  hosts: containers
  gather_facts: false
  roles:
    - role: provision.cluster.api_server
      provision_consent: [api-restart]
      api_server_settings:
        version: 1.34.3
        features: [mutating-policies]
