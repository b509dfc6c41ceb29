---
- name: Close one server with ufw
  hosts: server
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  tasks:
    - name: Install and enable ufw
      ansible.builtin.shell:
        cmd: |
          set -e
          apt-get update
          apt-get install --yes --no-install-recommends ufw
          sed -i s/IPV6=yes/IPV6=no/ /etc/default/ufw
          ufw allow 22/tcp
          ufw --force enable
      changed_when: true

- name: Close the other with firewalld
  hosts: server2
  gather_facts: false
  vars_files: [../shared/vars/settings.yml]
  tasks:
    - name: Install and start firewalld
      ansible.builtin.shell:
        cmd: |
          set -e
          apt-get update
          apt-get install --yes --no-install-recommends firewalld netbase
          firewall-cmd --add-port=8080/tcp
      changed_when: true
