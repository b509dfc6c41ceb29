---
- name: Prepare the container
  hosts: containers
  gather_facts: false
  tasks:
    - name: Trust the lab's API server
      ansible.builtin.copy:
        src: "{{ playbook_dir }}/../../.lab/api/apiserver.crt"
        dest: /root/authority.crt
        mode: "0600"

    - name: Stand in for the kubelet of a worker that knows an earlier endpoint
      ansible.builtin.shell:
        cmd: |
          set -e
          openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=node -keyout /root/node.key -out /root/node.crt
          mkdir /etc/kubernetes
          printf '    %s\n' 'certificate-authority: /root/authority.crt' 'server: https://203.0.113.9:6443' \
            'client-certificate: /root/node.crt' 'client-key: /root/node.key' > /etc/kubernetes/kubelet.conf
          printf '[Service]\nExecStart=/bin/sh -c "cp /etc/kubernetes/kubelet.conf /run/read; sleep infinity"\n' \
            > /etc/systemd/system/kubelet.service
          systemctl start kubelet
      changed_when: true
