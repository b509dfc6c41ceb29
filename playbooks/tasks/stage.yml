---
# For the roles that need large files. They give `staged_files`, and `staged_route` to fetch them by.
- name: Make a folder for the files
  ansible.builtin.file:
    path: /var/lib/provision/staged
    state: directory
    mode: "0700"

- name: Copy the files
  ansible.builtin.copy:
    src: "{{ item | provision.cluster.fetched(staged_route, provision_logins | default({})) }}"
    dest: /var/lib/provision/staged/{{ item.name }}
    mode: "0600"
  loop: "{{ staged_files }}"
  vars:
    # /tmp is often in memory.
    ansible_remote_tmp: /var/tmp
