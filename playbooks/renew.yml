---
- name: Renew certificates
  hosts: all
  gather_facts: false
  environment:
    PROVISION_RUN: "{{ provision_run | default('') }}"
  tasks:
    - name: Have the master sign kubelet's certificate
      provision.cluster.access:
        kubelet: "{{ provision_steps.access }}"
      delegate_to: "{{ groups.masters | first }}"
      register: provision_access
      no_log: true
      when: "'access' in provision_steps"

    - name: Renew the certificates
      provision.cluster.renewal:
        settings: "{{ provision_steps.renewal }}"
        credentials: "{{ provision_access.kubelet }}"
        consent: "{{ provision_consent }}"
      when: "'renewal' in provision_steps"
