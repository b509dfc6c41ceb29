---
# The tasks are raw, since each module takes over a second to start in a lab node.
- name: Start bare servers as containers inside the lab node
  hosts: containers
  gather_facts: false
  serial: 1
  order: sorted
  tasks:
    - name: Start the container
      ansible.builtin.raw: >-
        docker run --detach --name {{ inventory_hostname }} --hostname {{ inventory_hostname }}
        --privileged --cgroupns private --tmpfs /run:exec --publish {{ lab_port }}:22
        --volume /var/lib/docker --volume /var/lib/containerd --volume /var/lib/kubelet --volume /srv
        --volume /opt/kubectl:/opt/kubectl:ro registry.lab:5000/server:lab
      vars:
        ansible_port: 22
      changed_when: true

    - name: Wait for it to boot
      # Its sshd greets a connection once it is up.
      ansible.builtin.raw: >-
        timeout 240 bash -c 'until read -r < /dev/tcp/{{ lab_address }}/22; do sleep 0.2; done' 2> /dev/null
      vars:
        ansible_port: 22
      changed_when: false
