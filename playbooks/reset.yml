---
- name: Take nodes out of the cluster
  hosts: all
  gather_facts: false
  environment:
    PROVISION_RUN: "{{ provision_run | default('') }}"
  tasks:
    - name: Take the node out of the cluster
      provision.cluster.departure:
        settings: "{{ provision_steps.departure }}"
        consent: "{{ provision_consent }}"
      when: "'departure' in provision_steps"

    - name: Take off what provision put on
      provision.cluster.reset:
        settings: "{{ provision_steps.reset.settings }}"
        edit: "{{ provision_steps.reset.edit }}"
        consent: "{{ provision_consent }}"
      when: "'reset' in provision_steps"
