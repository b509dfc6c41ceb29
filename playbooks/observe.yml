---
- name: Observe the nodes
  hosts: all
  gather_facts: false
  tasks:
    - name: Look at the node
      provision.cluster.snapshot:
        request: "{{ provision_request }}"
        index: "{{ provision_bundled | provision.cluster.package_index if provision_bundled else '' }}"
        logins: "{{ provision_logins | default({}) }}"
      vars:
        provision_bundled: "{{ provision_request.get('rehearsal', {}).get('bundle', {}) }}"
      timeout: 300
