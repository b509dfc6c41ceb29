---
- name: Prove the cluster
  hosts: masters[0]
  gather_facts: false
  tasks:
    - name: Run short-lived pods, and remove them
      provision.cluster.verify:
        settings: "{{ provision_trials }}"
        clean_only: "{{ provision_clean_only }}"
