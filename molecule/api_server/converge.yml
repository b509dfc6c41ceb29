---
- name: Converge the api_server role
  hosts: containers
  gather_facts: false
  tasks:
    - name: Take each stage of encryption
      ansible.builtin.include_role:
        name: provision.cluster.api_server
      loop: [read, write, rewrite]
      vars:
        provision_consent: [api-restart]
        api_server_settings:
          version: 1.34.3
          features: [mutating-policies]
          audit: true
          encryption: "{{ item }}"
