---
- name: Prepare the container
  hosts: containers
  gather_facts: false
  tasks:
    - name: Have the lab node's kernel say that nothing keeps its clock right
      ansible.builtin.command: lab-clock unsynchronised
      changed_when: true
