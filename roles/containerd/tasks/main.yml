---
- name: Install or adopt containerd, and merge our settings into its own
  vars:
    containerd_wanted: "{{ lookup('provision.cluster.settings', 'containerd') }}"
  tags: [containerd]
  block:
    - name: Read containerd's settings
      provision.cluster.containerd_info:
      register: containerd_found
      no_log: true

    - name: Merge our settings into containerd's
      provision.cluster.containerd:
        settings: "{{ containerd_wanted }}"
        edit: "{{ containerd_found.state | provision.cluster.containerd_edit(containerd_wanted) }}"
        logins: "{{ provision_logins | default({}) }}"
        consent: "{{ provision_consent | default([]) }}"
