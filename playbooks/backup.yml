---
- name: Back up the control plane
  hosts: masters[0]
  gather_facts: false
  tasks:
    - name: Bring its archive here, and leave none there
      block:
        - name: Pack etcd's snapshot and the PKI
          provision.cluster.backup:
            name: "{{ provision_backup.name }}"

        - name: Fetch the archive
          ansible.builtin.fetch:
            src: /var/lib/provision/staged/{{ provision_backup.name }}
            dest: "{{ provision_backup.destination }}"
            flat: true
      always:
        - name: Delete the archive there
          ansible.builtin.file:
            path: /var/lib/provision/staged/{{ provision_backup.name }}
            state: absent
