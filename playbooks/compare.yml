---
- name: Find the add-ons' drift
  hosts: masters[0]
  gather_facts: false
  tasks:
    - name: Compare the add-ons
      provision.cluster.comparison:
        addons: "{{ provision_addons }}"
