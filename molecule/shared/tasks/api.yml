---
- name: Hand the container the credentials of the API server that runs on the hub
  ansible.builtin.copy:
    src: "{{ playbook_dir }}/../../.lab/api/{{ item }}"
    dest: /root/api/
    mode: "0600"
  loop: [kubeconfig, apiserver.crt]
